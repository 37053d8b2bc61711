// The agent times its own hooks while the program runs. What CUPTI and PyTorch do to call those
// hooks, and what the program loses from its caches, cannot be timed from inside. It grows with the
// hooks' time, by the factors below; docs/predictions.md says how they were found.
#include "analysis/replay/own_cost.h"

#include <algorithm>

#include "analysis/replay/hidden_times.h"

namespace waveprof::analysis {
namespace {

constexpr double kForEachInCalls = 3.5;
constexpr double kForEachInOperators = 4;
constexpr double kShareOfLaunch = 0.3;
constexpr double kShareOfGraphLaunch = 0.9;
constexpr double kSampleNs = 50'000;
// On the GPU, CUPTI takes times before and after each piece of work.
constexpr double kGapNs = 1200;
constexpr double kGapInGraphNs = 150;
// What torch.profiler takes for each operator, as a share of what a launch takes on that machine.
constexpr double kOperatorInLaunches = 0.4;
// A trace with fewer operators for each launch was not made so, or has been thinned out.
constexpr double kFewestOperators = 2;
// Of the host's time around a launch, what profilers add where nothing else is known.
constexpr double kUsualShare = 0.3;
// However fast the program's own part is, it takes some time.
constexpr double kMostOwnShare = 0.6;

double total_in(std::span<const model::SeriesPoint> points, Interval time) {
  double ns = 0;
  for (const model::SeriesPoint& point : points) {
    if (point.time >= time.start && point.time < time.end) ns += point.value;
  }
  return ns;
}

// Reading counters or PC samples costs much more than the hooks' time says.
bool was_measured(const model::Catalog& catalog, const ProcessCalls& process) {
  return !process.own_time_in_calls.empty() && catalog.all<model::Counter>().empty() &&
         catalog.all<model::Instruction>().empty();
}

double measured_ns(const ProcessCalls& measured, Interval time) {
  return kForEachInCalls * total_in(measured.own_time_in_calls, time) +
         kForEachInOperators * total_in(measured.own_time_in_operators, time);
}

// 0 unless the trace has all operators.
double usual_ns(const ProcessCalls& recorded, Interval time, const StepGraph& graph) {
  const auto is_in_time = [&](model::Time mark) { return mark >= time.start && mark < time.end; };
  const double operators = 1.0 * ProcessCalls::kOperatorsInMark *
                           std::ranges::count_if(recorded.operator_marks, is_in_time);
  std::vector<double> launches;
  for (const CallNode& call : graph.calls) {
    if (!call.work.empty()) launches.push_back(call.entry + call.exit);
  }
  if (operators < kFewestOperators * static_cast<double>(launches.size())) return 0;
  const double launch_ns = median_of(std::move(launches), 0);
  return operators * kOperatorInLaunches * std::min<double>(launch_ns, kLaunchOverheadNs);
}

}  // namespace

void mark_own_cost(const WorkLog& log, const ReplayWindow& window, StepGraph& graph) {
  const model::ProcessId process = window.lane->process;
  const bool is_measured = was_measured(log.labels.catalog(), log.calls.of(process));
  const double ns = is_measured ? measured_ns(log.calls.of(process), window.on_host)
                                : usual_ns(log.calls.of(process), window.on_host, graph);
  graph.own_cost = is_measured ? OwnCost::kMeasured : ns > 0 ? OwnCost::kUsual : OwnCost::kUnknown;
  // A long gap is the program's own work, or a sleep.
  const auto weight_of = [](const CallNode& call) {
    return std::min<double>(call.before, kOperatorOverheadNs);
  };
  double weights = 1;
  for (const CallNode& call : graph.calls) weights += weight_of(call);
  const auto period = static_cast<double>(log.calls.sample_period_ns);
  const double sampling = period > 0 ? kSampleNs / period : 0;
  const double share = graph.own_cost == OwnCost::kUnknown
                           ? kUsualShare
                           : std::min(ns / weights + sampling, kMostOwnShare);
  for (CallNode& call : graph.calls) {
    call.own_before = share * weight_of(call);
    if (call.work.empty() || call.waits()) continue;
    const bool is_graph = call.work.end - call.work.first > 2;
    call.own_entry = is_graph ? kShareOfGraphLaunch * call.entry
                              : kShareOfLaunch * std::min<double>(call.entry, kLaunchOverheadNs);
  }
  for (WorkNode& work : graph.work) {
    if (!work.is_real) continue;
    work.own_gap = work.is_in_graph ? kGapInGraphNs : std::clamp(work.gap / 1.5, 0.0, kGapNs);
  }
}

}  // namespace waveprof::analysis
