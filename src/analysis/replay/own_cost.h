#pragma once

#include "analysis/replay/step_graph.h"

namespace waveprof::analysis {

// Marks in the graph what recording added to each call and gap. Unless the agent measured
// itself, that is only what profilers usually add.
void mark_own_cost(const WorkLog& log, const ReplayWindow& window, StepGraph& graph);

}  // namespace waveprof::analysis
