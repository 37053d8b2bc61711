#include "analysis/steps/steps.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/steps/markers.h"
#include "analysis/steps/repetition.h"

namespace waveprof::analysis {
namespace {

using model::Time;
using Role = Step::Role;

constexpr Time kNever = ~Time{0};
constexpr double kWarmUpFactor = 1.25;
constexpr double kSlowFactor = 1.5;
// Less than this above the median is the machine's noise.
constexpr uint64_t kLeastSlownessNs = 1'000'000;
constexpr size_t kStepsPerRareOne = 10;

Time last_end_of(std::span<const GpuWork> work) {
  Time end = 0;
  for (const GpuWork& each : work) end = std::max(end, each.end);
  return end;
}

// What the GPU did between the work on either side of a pause is not known.
std::vector<Interval> widen_pauses(const WorkLane& lane, std::vector<Interval> pauses) {
  const GpuWork* next = lane.work.begin();
  Time busy_until = 0;
  for (Interval& pause : pauses) {
    if (pause.end > lane.kept_until) continue;
    for (; next != lane.work.end() && next->start < pause.end; ++next) {
      busy_until = std::max(busy_until, next->end);
    }
    pause = {busy_until, next == lane.work.end() ? kNever : std::max(next->start, busy_until)};
  }
  merge_intervals(pauses);
  return pauses;
}

// Those with the commonest stem, and PyTorch's own before all.
std::vector<Marker> one_family(std::vector<Marker> markers, const model::Catalog& catalog) {
  const auto stem_of = [&](const Marker& each) {
    return parse_marker_name(catalog[each.name]).value_or(MarkerName{}).stem;
  };
  std::map<std::string_view, size_t> counts;
  for (const Marker& marker : markers) ++counts[stem_of(marker)];
  const auto rank = [](const auto& family) {
    return std::pair(family.first == "ProfilerStep#", family.second);
  };
  const std::string_view stem = std::ranges::max_element(counts, {}, rank)->first;
  std::erase_if(markers, [&](const Marker& marker) { return stem_of(marker) != stem; });
  return markers;
}

// A trace may begin while the GPU is still busy with the step before its first.
Time end_of_backlog(const WorkLane& lane, Interval before_own_work) {
  if (before_own_work.end <= before_own_work.start) return before_own_work.start;
  const std::span<const GpuWork> earlier = lane.work_in(before_own_work);
  uint64_t busy_ns = 0;
  for (const GpuWork& work : earlier) busy_ns += work.ns();
  if (2 * busy_ns < before_own_work.length()) return before_own_work.start;
  return std::min(last_end_of(earlier), before_own_work.end);
}

// The host runs ahead, so a step lasts until the work that was launched in it is over.
std::optional<Steps> marked_steps(const WorkLane& lane, const ProcessMarks& marks,
                                  const model::Catalog& catalog) {
  if (marks.markers.empty()) return std::nullopt;
  Steps steps{"marker"};
  std::set<model::StringId> names;
  Time previous_end = 0;
  for (const Marker& marker : one_family(marks.markers, catalog)) {
    if (!names.insert(marker.name).second) return std::nullopt;
    Interval time{std::max(marker.time.start, previous_end), marker.time.end};
    if (const auto own = lane.of_marker.find(marker.name); own != lane.of_marker.end()) {
      if (steps.all.empty()) time.start = end_of_backlog(lane, {time.start, own->second.start});
      time.end = std::max(time.end, own->second.end);
    } else if (!lane.work.empty() && time.start < lane.kept_until && lane.work_in(time).empty()) {
      continue;
    }
    if (time.end <= time.start) continue;
    previous_end = time.end;
    const uint64_t number = parse_marker_name(catalog[marker.name]).value_or(MarkerName{}).number;
    steps.all.push_back({.time = time, .number = number, .on_host = marker.time});
  }
  return steps.all.empty() ? std::nullopt : std::optional(std::move(steps));
}

// By the work that a step has least of.
uint64_t count_later_steps(const WorkLane& lane, Interval step, const Labels& labels) {
  std::map<uint32_t, uint64_t> in_step;
  for (const GpuWork& work : lane.work_in(step)) {
    if (work.starts_call) ++in_step[labels[work.label()].place];
  }
  std::map<uint32_t, uint64_t> later;
  for (const LabelTotal& total : lane.later.all()) later[labels[total.label].place] += total.calls;
  for (const GpuWork& work : lane.work_in({step.end, kNever})) {
    if (work.starts_call) ++later[labels[work.label()].place];
  }
  uint64_t count = in_step.empty() ? 0 : UINT64_MAX;
  for (const auto& [place, calls] : in_step) count = std::min(count, later[place] / calls);
  return count;
}

std::optional<Steps> repeated_steps(const WorkLane& lane, const ProcessMarks& marks,
                                    const Labels& labels) {
  const std::optional<Repetition> found = find_repetition(lane, marks.tunings, labels);
  if (!found) return std::nullopt;
  Steps steps{found->found_by};
  for (size_t i = 1; i < found->edges.size(); ++i) {
    const Time start = steps.all.empty() ? found->edges[0] : steps.all.back().time.end;
    steps.all.push_back({.time = {start, std::max(start, found->edges[i])}, .number = i});
  }
  // What the host did before the first step's work is not told from start-up.
  steps.all[0].role = Role::kUntimed;
  if (lane.kept_until != kNever) {
    steps.later_count = count_later_steps(lane, steps.all.back().time, labels);
  }
  return steps;
}

uint64_t median_of(std::vector<uint64_t> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<uint64_t> durations_of(std::span<const Step> steps) {
  std::vector<uint64_t> durations;
  for (const Step& step : steps) {
    if (step.role == Role::kSteady) durations.push_back(step.ns);
  }
  return durations;
}

// The first steps are warm-up for as long as they are slower than the second half.
void set_warm_up_apart(std::vector<Step>& steps) {
  const uint64_t late_ns = median_of(durations_of(std::span(steps).subspan(steps.size() / 2)));
  const auto is_warm = [&](const Step& step) {
    return !step.compiles && step.ns <= kWarmUpFactor * late_ns;
  };
  size_t first = 0;
  while (first + 1 < steps.size() &&
         !(is_warm(steps[first]) &&
           (steps[first].role != Role::kUntimed || is_warm(steps[first + 1])))) {
    steps[first++].role = Role::kWarmUp;
  }
}

void set_slow_apart(Steps& steps) {
  const auto is_slow = [median = steps.median_ns](const Step& step) {
    return step.role == Role::kSteady && step.ns > kSlowFactor * median &&
           step.ns > median + kLeastSlownessNs;
  };
  const size_t unexplained = std::ranges::count_if(
      steps.all, [&](const Step& step) { return is_slow(step) && !step.compiles; });
  const bool are_rare = unexplained <= std::max<size_t>(1, steps.all.size() / kStepsPerRareOne);
  for (Step& step : steps.all) {
    if (is_slow(step)) step.role = are_rare || step.compiles ? Role::kSlow : Role::kOftenSlow;
  }
}

// The host runs ahead, so the GPU feels a compilation only once its queue is empty. These are the
// times at which it gets work again.
std::vector<Time> ends_of_compilations(const WorkLane& lane, std::span<const Time> starts) {
  constexpr uint64_t kShortestCompilationNs = 20'000'000;
  constexpr uint64_t kDeepestQueueNs = 5'000'000'000;
  std::vector<Time> ends;
  Time busy_until = 0;
  for (const GpuWork* work = lane.work.begin(); work != lane.work.end() && !starts.empty();
       ++work) {
    if (work->start > busy_until + kShortestCompilationNs) {
      for (; !starts.empty() && starts[0] < work->start; starts = starts.subspan(1)) {
        if (starts[0] + kDeepestQueueNs > busy_until) ends.push_back(work->start);
      }
    }
    busy_until = std::max(busy_until, work->end);
  }
  return ends;
}

void judge(Steps& steps, const WorkLane& lane, const ProcessMarks& marks) {
  const std::vector<Time> compilations = ends_of_compilations(lane, marks.compilations);
  for (Step& step : steps.all) {
    step.ns = step.time.length() - overlap(lane.unrecorded, step.time);
    const auto compilation = std::ranges::lower_bound(compilations, step.time.start);
    step.compiles = compilation != compilations.end() && *compilation < step.time.end;
  }
  set_warm_up_apart(steps.all);
  steps.median_ns = median_of(durations_of(steps.all));
  set_slow_apart(steps);
  uint64_t least_distance = UINT64_MAX;
  for (Step& step : steps.all) {
    if (step.role != Role::kWarmUp && step.time.end > lane.kept_until) step.role = Role::kUntimed;
    if (!step.is_steady()) continue;
    ++steps.steady_count;
    const uint64_t distance =
        std::max(step.ns, steps.median_ns) - std::min(step.ns, steps.median_ns);
    if (distance < least_distance) steps.typical = step.time;
    least_distance = std::min(least_distance, distance);
  }
}

}  // namespace

void ProcessMarks::put_in_order() {
  std::ranges::stable_sort(markers, {}, [](const Marker& each) { return each.time.start; });
  std::ranges::sort(compilations);
  merge_intervals(tunings);
  std::ranges::sort(collection);
}

std::vector<Interval> ProcessMarks::pauses() const {
  std::vector<Interval> pauses;
  Time paused_at = 0;
  for (const auto& [time, is_collecting] : collection) {
    if (is_collecting && paused_at != kNever) pauses.push_back({paused_at, time});
    paused_at = is_collecting ? kNever : time;
  }
  if (!collection.empty() && paused_at != kNever) pauses.push_back({paused_at, kNever});
  return pauses;
}

void find_steady_state(WorkLane& lane, const ProcessMarks& marks, const Labels& labels) {
  lane.unrecorded = widen_pauses(lane, marks.pauses());
  if (!lane.work.empty()) {
    const Interval whole{lane.work[0].start, last_end_of(lane.work)};
    lane.steady = lane.recorded = without({&whole, 1}, lane.unrecorded);
  }
  lane.steps = marked_steps(lane, marks, labels.catalog());
  if (!lane.steps) lane.steps = repeated_steps(lane, marks, labels);
  if (!lane.steps) return;
  judge(*lane.steps, lane, marks);
  if (lane.steps->steady_count == 0 || lane.steps->median_ns == 0) return lane.steps.reset();
  std::vector<Interval> steady;
  for (const Step& step : lane.steps->all) {
    if (step.is_steady()) steady.push_back(step.time);
  }
  merge_intervals(steady);
  lane.steady = without(steady, lane.unrecorded);
}

}  // namespace waveprof::analysis
