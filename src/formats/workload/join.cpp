#include "formats/workload/join.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

constexpr uint32_t kNoRow = UINT32_MAX;
constexpr size_t kNameInNotes = 60;

using RowMap = std::vector<uint32_t>;  // from a pass's rows to the joined ones

std::string describe(const Dispatches& table, const Dispatch& dispatch) {
  return fmt::format("dispatch {} of {}", dispatch.id,
                     table.kernel_names[dispatch.kernel].substr(0, kNameInNotes));
}

class RowMatcher {
 public:
  RowMatcher(Dispatches& joined, bool by_grid)
      : joined_(joined),
        by_grid_(by_grid),
        kernels_(joined.kernel_names),
        operators_(joined.operator_paths) {}

  RowMap match(const Pass& pass) {
    const Dispatches& table = pass.dispatches;
    const Column* grids = by_grid_ ? table.find("Grid_Size") : nullptr;
    std::vector<uint32_t> kernels;
    kernels.reserve(table.kernel_names.size());
    for (const std::string& name : table.kernel_names) kernels.push_back(kernels_(name));
    for (auto& [key, launches] : launches_) launches.matched = 0;
    const bool is_first = joined_.rows.empty();
    RowMap rows(table.rows.size(), kNoRow);
    for (size_t i = 0; i < rows.size(); ++i) {
      Dispatch dispatch = table.rows[i];
      dispatch.kernel = kernels[dispatch.kernel];
      const double grid = grids == nullptr || std::isnan((*grids)[i]) ? 0 : (*grids)[i];
      Launches& launches = launches_[{dispatch.kernel, grid}];
      if (launches.matched == launches.rows.size()) {
        if (pass.is_supplement) continue;
        // Its own id may be taken, since the passes differ.
        if (!is_first) dispatch.id = std::max(dispatch.id, highest_id_ + 1);
        highest_id_ = std::max(highest_id_, dispatch.id);
        launches.rows.push_back(joined_.rows.size());
        joined_.rows.push_back(dispatch);
        joined_.rows.back().operator_path = 0;
      }
      rows[i] = launches.rows[launches.matched++];
      if (dispatch.operator_path == 0) continue;
      joined_.rows[rows[i]].operator_path =
          operators_(table.operator_paths[dispatch.operator_path]);
    }
    return rows;
  }

 private:
  struct Launches {
    std::vector<uint32_t> rows;
    size_t matched = 0;
  };

  Dispatches& joined_;
  bool by_grid_;
  NameIndex kernels_;
  NameIndex operators_;
  uint64_t highest_id_ = 0;
  std::map<std::pair<uint32_t, double>, Launches> launches_;
};

void note_mismatches(const std::vector<Pass>& passes, const std::vector<RowMap>& maps,
                     Workload& workload) {
  const Dispatches& joined = workload.dispatches;
  for (size_t i = 0; i < passes.size(); ++i) {
    std::vector<bool> present(joined.rows.size());
    for (const uint32_t row : maps[i]) {
      if (row != kNoRow) present[row] = true;
    }
    if (const auto absent = std::count(present.begin(), present.end(), false)) {
      const size_t first = std::find(present.begin(), present.end(), false) - present.begin();
      workload.notes.push_back(fmt::format(
          "the passes do not match: {} lacks {} of {} dispatches (first: {}), so metrics that "
          "need its counters leave them out; make the program launch the same kernels in each run",
          passes[i].name, absent, present.size(), describe(joined, joined.rows[first])));
    }
    if (const auto extra = std::count(maps[i].begin(), maps[i].end(), kNoRow)) {
      workload.notes.push_back(
          fmt::format("the passes do not match: {} dispatches are only in {}, and are left out",
                      extra, passes[i].name));
    }
  }
}

void merge_columns(Pass& pass, const RowMap& rows, Dispatches& joined) {
  bool in_order = rows.size() == joined.rows.size();
  for (size_t i = 0; in_order && i < rows.size(); ++i) in_order = rows[i] == i;
  for (auto& [name, column] : pass.dispatches.columns) {
    if (pass.is_supplement && !name.ends_with("_ACCUM") && name.find('@') == name.npos) continue;
    const auto [place, is_new] = joined.columns.try_emplace(name);
    Column& target = place->second;
    if (is_new && in_order) {
      target = std::move(column);
      continue;
    }
    target.resize(joined.rows.size(), kNoValue);
    for (size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] == kNoRow || std::isnan(column[i])) continue;
      if (pass.is_long || std::isnan(target[rows[i]])) target[rows[i]] = column[i];
    }
    column = Column();
  }
}

// `timings` are in order of duration, and each counts as often as its weight says.
double median_duration(const Timing* begin, const Timing* end) {
  uint64_t total = 0;
  for (const Timing* timing = begin; timing != end; ++timing) total += timing->weight;
  const auto at = [begin](uint64_t rank) {
    const Timing* timing = begin;
    for (; rank >= timing->weight; ++timing) rank -= timing->weight;
    return timing->duration;
  };
  return (at((total - 1) / 2) + at(total / 2)) / 2;
}

double mean_duration(const Timing* begin, const Timing* end) {
  double total = 0;
  for (const Timing* timing = begin; timing != end; ++timing) total += timing->duration;
  return total / static_cast<double>(end - begin);
}

void set_durations(std::vector<Timing> timings, bool use_median, Workload& workload) {
  const size_t backwards = std::erase_if(timings, [](const Timing& t) { return t.duration < 0; });
  if (backwards > 0) {
    workload.notes.push_back(
        fmt::format("{} timings end before they start, and are left out", backwards));
  }
  std::erase_if(timings, [](const Timing& timing) { return !std::isfinite(timing.duration); });
  if (timings.empty()) return;
  std::sort(timings.begin(), timings.end(), [](const Timing& a, const Timing& b) {
    return std::pair(a.row, a.duration) < std::pair(b.row, b.duration);
  });
  Column durations(workload.dispatches.rows.size(), kNoValue);
  const Timing* const last = timings.data() + timings.size();
  for (const Timing *begin = timings.data(), *end = begin; begin != last; begin = end) {
    while (end != last && end->row == begin->row) ++end;
    durations[begin->row] = use_median ? median_duration(begin, end) : mean_duration(begin, end);
  }
  workload.dispatches.columns[std::string(kDurationColumn)] = std::move(durations);
}

}  // namespace

void join_passes(std::vector<Pass> passes, Workload& workload) {
  const auto size = [](const Pass& pass) {
    return pass.is_supplement ? 0 : pass.dispatches.rows.size();
  };
  // The fullest pass gives the ids and the order.
  const size_t fullest =
      std::max_element(passes.begin(), passes.end(),
                       [&](const Pass& a, const Pass& b) { return size(a) < size(b); }) -
      passes.begin();
  RowMatcher matcher(workload.dispatches, workload.options.join_by_grid);
  std::vector<RowMap> maps(passes.size());
  maps[fullest] = matcher.match(passes[fullest]);
  for (size_t i = 0; i < passes.size(); ++i) {
    if (i != fullest) maps[i] = matcher.match(passes[i]);
  }
  note_mismatches(passes, maps, workload);
  std::vector<Timing> timings;
  for (size_t i = 0; i < passes.size(); ++i) {
    merge_columns(passes[i], maps[i], workload.dispatches);
    for (const Timing& timing : passes[i].timings) {
      const uint32_t row = maps[i][timing.row];
      if (row != kNoRow) timings.push_back({row, timing.weight, timing.duration});
    }
  }
  set_durations(std::move(timings), passes[fullest].is_long, workload);
}

}  // namespace waveprof::formats
