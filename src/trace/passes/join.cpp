#include "trace/passes/join.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::trace {
namespace {

using formats::Column;
using Places = DispatchMatcher::Places;

constexpr uint32_t kNoPlace = DispatchMatcher::kNoPlace;
constexpr size_t kNameInNotes = 60;

std::string describe(const Dispatches& table, const Dispatch& dispatch) {
  return fmt::format("dispatch {} of {}", dispatch.id,
                     table.kernel_names[dispatch.kernel].substr(0, kNameInNotes));
}

// Older files lack some of the columns, and then those cannot count.
std::vector<std::string_view> common_shape(const std::vector<Pass>& passes) {
  std::vector<std::string_view> shape(kShapeColumns.begin(), kShapeColumns.end());
  for (const Pass& pass : passes) {
    std::erase_if(shape, [&](auto name) { return pass.dispatches.find(name) == nullptr; });
  }
  return shape;
}

// Adds the dispatches that are new, and takes over the operators that the pass knows.
void add_rows(const Dispatches& pass, const Places& places, Dispatches& joined) {
  NameIndex kernels(joined.kernel_names);
  NameIndex operators(joined.operator_paths);
  const bool is_first = joined.rows.empty();
  uint64_t highest_id = 0;
  for (const Dispatch& dispatch : joined.rows) highest_id = std::max(highest_id, dispatch.id);
  std::vector<uint32_t> kernel_places;
  kernel_places.reserve(pass.kernel_names.size());
  for (const std::string& name : pass.kernel_names) kernel_places.push_back(kernels(name));
  for (size_t row = 0; row < places.size(); ++row) {
    if (places[row] == kNoPlace) continue;
    const Dispatch& dispatch = pass.rows[row];
    if (places[row] == joined.rows.size()) {
      Dispatch& added = joined.rows.emplace_back(dispatch);
      added.kernel = kernel_places[dispatch.kernel];
      // Its own id may be taken, since the passes differ.
      if (!is_first) added.id = highest_id = std::max(dispatch.id, highest_id + 1);
    }
    if (dispatch.operator_path == 0) continue;
    joined.rows[places[row]].operator_path = operators(pass.operator_paths[dispatch.operator_path]);
  }
}

void note_mismatches(const std::vector<Pass>& passes, Join& join) {
  const Dispatches& joined = join.dispatches;
  const std::vector<Places>& maps = join.places;
  for (size_t i = 0; i < passes.size(); ++i) {
    std::vector<bool> present(joined.rows.size());
    for (const uint32_t row : maps[i]) {
      if (row != kNoPlace) present[row] = true;
    }
    if (const auto absent = std::count(present.begin(), present.end(), false)) {
      const size_t first = std::find(present.begin(), present.end(), false) - present.begin();
      join.notes.push_back(fmt::format(
          "the passes do not match: {} lacks {} of {} dispatches (first: {}), so metrics that "
          "need its counters leave them out; make the program launch the same kernels in each run",
          passes[i].name, absent, present.size(), describe(joined, joined.rows[first])));
    }
    if (const auto extra = std::count(maps[i].begin(), maps[i].end(), kNoPlace)) {
      join.notes.push_back(
          fmt::format("the passes do not match: {} dispatches are only in {}, and are left out",
                      extra, passes[i].name));
    }
  }
}

void merge_columns(Pass& pass, const Places& rows, Dispatches& joined) {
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
      if (rows[i] == kNoPlace || std::isnan(column[i])) continue;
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

void set_durations(std::vector<Timing> timings, bool use_median, Join& join) {
  const size_t backwards = std::erase_if(timings, [](const Timing& t) { return t.duration < 0; });
  if (backwards > 0) {
    join.notes.push_back(
        fmt::format("{} timings end before they start, and are left out", backwards));
  }
  std::erase_if(timings, [](const Timing& timing) { return !std::isfinite(timing.duration); });
  if (timings.empty()) return;
  std::sort(timings.begin(), timings.end(), [](const Timing& a, const Timing& b) {
    return std::pair(a.row, a.duration) < std::pair(b.row, b.duration);
  });
  Column durations(join.dispatches.rows.size(), kNoValue);
  const Timing* const last = timings.data() + timings.size();
  for (const Timing *begin = timings.data(), *end = begin; begin != last; begin = end) {
    while (end != last && end->row == begin->row) ++end;
    durations[begin->row] = use_median ? median_duration(begin, end) : mean_duration(begin, end);
  }
  join.dispatches.columns[std::string(kDurationColumn)] = std::move(durations);
}

}  // namespace

Join join_passes(std::vector<Pass> passes, bool by_shape) {
  Join join{.places = std::vector<Places>(passes.size())};
  if (passes.empty()) return join;
  const auto size = [](const Pass& pass) {
    return pass.is_supplement ? 0 : pass.dispatches.rows.size();
  };
  const size_t fullest = join.fullest_pass =
      std::max_element(passes.begin(), passes.end(),
                       [&](const Pass& a, const Pass& b) { return size(a) < size(b); }) -
      passes.begin();
  DispatchMatcher matcher(by_shape ? common_shape(passes) : std::vector<std::string_view>());
  const auto match = [&](size_t i) {
    join.places[i] = matcher.match(passes[i].dispatches, !passes[i].is_supplement);
    add_rows(passes[i].dispatches, join.places[i], join.dispatches);
  };
  match(fullest);
  for (size_t i = 0; i < passes.size(); ++i) {
    if (i != fullest) match(i);
  }
  note_mismatches(passes, join);
  std::vector<Timing> timings;
  for (size_t i = 0; i < passes.size(); ++i) {
    merge_columns(passes[i], join.places[i], join.dispatches);
    for (const Timing& timing : passes[i].timings) {
      const uint32_t row = join.places[i][timing.row];
      if (row != kNoPlace) timings.push_back({row, timing.weight, timing.duration});
    }
  }
  set_durations(std::move(timings), passes[fullest].is_long, join);
  return join;
}

void name_repeats_apart(std::vector<Pass>& passes) {
  std::set<std::string> taken;
  for (size_t i = 0; i < passes.size(); ++i) {
    Pass& pass = passes[passes[0].is_long ? passes.size() - 1 - i : i];
    decltype(pass.dispatches.columns) columns;
    for (auto& [name, column] : pass.dispatches.columns) {
      const bool gives_way =
          (pass.is_supplement && !name.ends_with("_ACCUM")) || !taken.insert(name).second;
      const bool is_renamed = gives_way && !is_dispatch_column(name);
      columns[is_renamed ? name + "@" + pass.name.substr(0, pass.name.find('.')) : name] =
          std::move(column);
    }
    pass.dispatches.columns = std::move(columns);
  }
}

}  // namespace waveprof::trace
