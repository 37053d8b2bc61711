// The agent times its own hooks while the program runs. What CUPTI and PyTorch do to call those
// hooks, and what the program loses from its caches, cannot be timed from inside. It grows with the
// hooks' time, by the factors below; docs/predictions.md says how they were found.
#include "analysis/replay/own_cost.h"

#include <algorithm>

#include "model/shared_names.h"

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
// Of the host's time around a launch, what profilers add where that was not measured.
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

bool was_measured(const model::Catalog& catalog, model::ProcessId process) {
  // Reading counters or PC samples costs much more.
  if (!catalog.all<model::Counter>().empty() || !catalog.all<model::Instruction>().empty()) {
    return false;
  }
  return std::ranges::any_of(catalog.all<model::Series>(), [&](const model::Series& series) {
    return series.process == process && catalog[series.name] == model::kOwnTimeInCudaCalls;
  });
}

double share_between_calls(const WorkLog& log, const ReplayWindow& window, double between_ns) {
  const ProcessCalls& measured = log.calls.of(window.lane->process);
  const double ns = kForEachInCalls * total_in(measured.own_time_in_calls, window.on_host) +
                    kForEachInOperators * total_in(measured.own_time_in_operators, window.on_host);
  const auto period = static_cast<double>(log.calls.sample_period_ns);
  return std::min(ns / between_ns + (period > 0 ? kSampleNs / period : 0), kMostOwnShare);
}

}  // namespace

void mark_own_cost(const WorkLog& log, const ReplayWindow& window, StepGraph& graph) {
  const model::ProcessId process = window.lane->process;
  graph.knows_own_cost = was_measured(log.labels.catalog(), process);
  // A long gap is the program's own work, or a sleep.
  const auto weight_of = [](const CallNode& call) {
    return std::min<double>(call.before, kOperatorOverheadNs);
  };
  double weights = 1;
  for (const CallNode& call : graph.calls) weights += weight_of(call);
  const double share = graph.knows_own_cost ? share_between_calls(log, window, weights) : kUsualShare;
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
