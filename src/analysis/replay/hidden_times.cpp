#include "analysis/replay/hidden_times.h"

#include <algorithm>
#include <map>

namespace waveprof::analysis {
namespace {

// What each node of a graph may add to its launch.
constexpr double kLongestNodeLaunchNs = 2000;

}  // namespace

double median_of(std::vector<double> values, double otherwise) {
  if (values.empty()) return otherwise;
  std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
  return values[values.size() / 2];
}

void shorten_blocked_calls(StepGraph& graph, std::span<const uint32_t> suspects) {
  if (suspects.empty()) return;
  std::map<model::StringId, std::vector<double>> durations;
  for (const CallNode& call : graph.calls) durations[call.name].push_back(call.entry + call.exit);
  std::map<model::StringId, double> usual;
  for (auto& [name, each] : durations) usual[name] = median_of(std::move(each), 0);
  for (const uint32_t place : suspects) {
    CallNode& call = graph.calls[place];
    const double longest =
        kLongestLaunchNs + kLongestNodeLaunchNs * (call.work.end - call.work.first);
    const double own = std::min(usual[call.name], longest);
    if (call.entry + call.exit <= 2 * own) continue;
    call.entry = own;
    call.exit = 0;
  }
}

void settle_delays(StepGraph& graph) {
  constexpr double kUsualLatencyNs = 3000;
  constexpr double kUsualGapNs = 1000;
  std::vector<double> latencies;
  std::vector<double> gaps;
  for (const WorkNode& node : graph.work) {
    if (!node.is_real) continue;
    const bool was_queued = node.gap < node.latency;
    (was_queued ? gaps : latencies).push_back(std::min(node.gap, node.latency));
  }
  const double latency = std::min(median_of(latencies, kUsualLatencyNs), kUnexplainedNs);
  const double gap = std::min(median_of(gaps, kUsualGapNs), kUnexplainedNs);
  for (WorkNode& node : graph.work) {
    if (node.gap < node.latency) {
      node.latency = std::min(node.latency, latency);
    } else {
      node.gap = std::min(node.gap, gap);
    }
  }
}

}  // namespace waveprof::analysis
