#include "analysis/steps/slow_steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/operators/wording.h"
#include "base/units.h"

namespace waveprof::analysis {
namespace {

std::string named_with_place(const Label& label, const model::Catalog& catalog) {
  Places places;
  places.add(*label.site, 1);
  return name_of_work(label, catalog) + places.in_words();
}

// Of the work of one name, whatever its shapes.
std::string describe_extra_work(const WorkInTime& slow, const WorkInTime& typical,
                                const Labels& labels) {
  struct Change {
    int64_t ns = 0;
    uint64_t calls = 0;
    uint64_t usual_calls = 0;
    const LabelTotal* longest = nullptr;
  };
  const auto name_of = [&](const LabelTotal& total) {
    const Label& label = labels[total.label];
    return label.has_operator() ? label.operator_name : labels.catalog()[label.kernel];
  };
  std::map<std::string_view, Change> changes;
  for (const LabelTotal& total : slow.totals.all()) {
    Change& change = changes[name_of(total)];
    change.ns += static_cast<int64_t>(total.ns);
    change.calls += total.calls;
    if (change.longest == nullptr || total.ns > change.longest->ns) change.longest = &total;
  }
  for (const LabelTotal& total : typical.totals.all()) {
    const auto change = changes.find(name_of(total));
    if (change == changes.end()) continue;
    change->second.ns -= static_cast<int64_t>(total.ns);
    change->second.usual_calls += total.calls;
  }
  const Change& most = std::ranges::max_element(changes, {}, [](const auto& each) {
                         return each.second.ns;
                       })->second;
  const Label& label = labels[most.longest->label];
  std::string why = "in as many calls";
  if (label.work_class == WorkClass::kCommunication && most.calls == most.usual_calls) {
    why = "as when it waits for another rank";
  } else if (most.calls != most.usual_calls) {
    why = fmt::format("in {}, not {}", format_counted(most.calls, "call"), most.usual_calls);
  } else if (std::ranges::count(typical.totals.all(), most.longest->label, &LabelTotal::label) ==
             0) {
    const std::string inputs = describe_inputs(label.work->arguments);
    if (!inputs.empty()) why = "on other shapes: " + inputs;
  }
  return fmt::format("{} takes {} more, {}", named_with_place(label, labels.catalog()),
                     format_duration(static_cast<double>(most.ns)), why);
}

std::string describe_longest_gap(const WorkLane& lane, Interval time, const Labels& labels) {
  const GpuWork* after = nullptr;
  uint64_t longest_ns = 0;
  model::Time busy_until = time.start;
  for (const GpuWork& work : lane.work_in(time)) {
    const Interval gap{busy_until, std::max(busy_until, work.start)};
    if (gap.length() - overlap(lane.unrecorded, gap) > longest_ns) {
      longest_ns = gap.length();
      after = &work;
    }
    busy_until = std::max(busy_until, work.end);
  }
  if (after == nullptr || time.end > busy_until + longest_ns) return "";
  return fmt::format(", with a pause of {} before {}", format_duration(longest_ns),
                     named_with_place(labels[after->label()], labels.catalog()));
}

}  // namespace

WorkInTime::WorkInTime(const WorkLane& lane, std::span<const Interval> times,
                       const Labels& labels) {
  BusySweep sweep;
  for (const Interval& time : times) {
    for (const GpuWork& work : lane.work_in(time)) {
      totals.add(work.label(), work.starts_call, work.ns());
      sweep.add(work.start, std::min(work.end, time.end), labels[work.label()].busy());
    }
  }
  split = sweep.split();
}

std::string describe_slowness(const WorkLane& lane, const Steps& steps, const Step& step,
                              const Labels& labels) {
  if (step.compiles) return "torch.compile compiles again";
  const WorkInTime slow(lane, {&step.time, 1}, labels);
  const WorkInTime typical(lane, {&steps.typical, 1}, labels);
  const uint64_t extra_ns = step.ns - steps.median_ns;
  const uint64_t extra_busy_ns =
      slow.split.busy_ns() - std::min(slow.split.busy_ns(), typical.split.busy_ns());
  if (2 * extra_busy_ns > extra_ns) return describe_extra_work(slow, typical, labels);
  return fmt::format(
      "{} {} more{}", model::is_set(lane.device) ? "the GPU idles" : "outside operators it spends",
      format_duration(extra_ns - extra_busy_ns), describe_longest_gap(lane, step.time, labels));
}

std::vector<SlowStep> slow_steps_of(const WorkLane& lane, const Steps& steps,
                                    const Labels& labels) {
  constexpr size_t kMostSlowSteps = 20;
  std::vector<const Step*> slow;
  for (const Step& step : steps.all) {
    if (step.is_slow()) slow.push_back(&step);
  }
  std::ranges::stable_sort(slow, std::greater(), &Step::ns);
  slow.resize(std::min(slow.size(), kMostSlowSteps));
  std::vector<SlowStep> rows;
  rows.reserve(slow.size());
  for (const Step* step : slow) {
    rows.push_back(
        {step->number, step->time.start, step->ns, describe_slowness(lane, steps, *step, labels)});
  }
  return rows;
}

}  // namespace waveprof::analysis
