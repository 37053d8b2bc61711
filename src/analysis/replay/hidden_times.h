// Fills in the durations of a graph that waiting hid in the recording, with what is usual in it.
#pragma once

#include "analysis/replay/step_graph.h"

namespace waveprof::analysis {

// The most that a launch takes when it does not wait.
inline constexpr double kLongestLaunchNs = 15'000;
// Work that starts this long after all that it is known to wait for waited for something else.
inline constexpr double kUnexplainedNs = 10'000;

// Of an even number of values, the upper of the middle two.
double median_of(std::vector<double> values, double otherwise);

// `suspects` are the places of the calls that may have waited for room in a full queue.
void shorten_blocked_calls(StepGraph& graph, std::span<const uint32_t> suspects);
// Of a piece of work's latency and its gap, only the one after what came last shows.
void settle_delays(StepGraph& graph);

}  // namespace waveprof::analysis
