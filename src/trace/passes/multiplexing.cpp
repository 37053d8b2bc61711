#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "trace/passes/join.h"

namespace waveprof::trace {
namespace {

using formats::Column;
using RowList = std::vector<uint32_t>;

// The dispatches over which the passes rotated, in order.
std::vector<RowList> rotation_groups(const Dispatches& table, bool by_launch) {
  RowList order(table.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](uint32_t a, uint32_t b) { return table.rows[a].id < table.rows[b].id; });
  std::array<const Column*, kShapeColumns.size()> sizes{};
  for (size_t i = 0; by_launch && i < sizes.size(); ++i) sizes[i] = table.find(kShapeColumns[i]);
  std::map<std::array<double, 4>, RowList> groups;
  for (const uint32_t row : order) {
    std::array<double, 4> key = {static_cast<double>(table.rows[row].kernel)};
    for (size_t i = 0; i < sizes.size(); ++i) key[i + 1] = Dispatches::value_or_zero(sizes[i], row);
    groups[key].push_back(row);
  }
  std::vector<RowList> lists;
  lists.reserve(groups.size());
  for (auto& [key, rows] : groups) lists.push_back(std::move(rows));
  return lists;
}

// A round ends when a set of counters comes up again.
std::vector<RowList> rounds_of(const RowList& rows, const Pass& pass) {
  std::vector<RowList> rounds(1);
  std::set<uint64_t> seen;
  for (const uint32_t row : rows) {
    if (!seen.insert(pass.counter_sets[row]).second) {
      seen = {pass.counter_sets[row]};
      rounds.emplace_back();
    }
    rounds.back().push_back(row);
  }
  return rounds;
}

// Backwards within each round, then forwards, which also completes an unfinished last round.
void fill_gaps(Column& column, const std::vector<RowList>& rounds) {
  double earlier = kNoValue;
  for (const RowList& round : rounds) {
    for (size_t i = round.size() - 1; i > 0; --i) {
      if (std::isnan(column[round[i - 1]])) column[round[i - 1]] = column[round[i]];
    }
    for (const uint32_t row : round) {
      if (std::isnan(column[row])) column[row] = earlier;
      earlier = column[row];
    }
  }
}

}  // namespace

void fill_multiplexed(Pass& pass, size_t planned_passes, Workload& workload) {
  Dispatches& table = pass.dispatches;
  const std::set<uint64_t> sets(pass.counter_sets.begin(), pass.counter_sets.end());
  const size_t pass_count = std::max(planned_passes, sets.size());
  std::set<uint32_t> short_kernels;
  for (const RowList& rows : rotation_groups(table, workload.options.multiplexing != "kernel")) {
    if (rows.size() < pass_count) {
      for (const uint32_t row : rows) table.rows[row].lacks_passes = true;
      short_kernels.insert(table.rows[rows.front()].kernel);
      continue;
    }
    const std::vector<RowList> rounds = rounds_of(rows, pass);
    for (auto& [name, column] : table.columns) fill_gaps(column, rounds);
  }
  if (short_kernels.empty()) return;
  workload.notes.push_back(fmt::format(
      "multiplexing needs {} like dispatches of a kernel, and {} kernel(s) had fewer (first: {}); "
      "those dispatches are in the top kernels but not in the metrics",
      pass_count, short_kernels.size(), table.kernel_names[*short_kernels.begin()].substr(0, 60)));
}

}  // namespace waveprof::trace
