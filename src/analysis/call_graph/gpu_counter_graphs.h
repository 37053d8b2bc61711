#pragma once

#include <vector>

#include "analysis/call_graph/call_graph.h"

namespace waveprof::analysis {

// For each GPU and counter, "rocprof-device-GPU-COUNTER": a row for each kernel, under the thread
// that launched it, with a value for each dispatch.
std::vector<CallGraph> gpu_counter_graphs(const model::Trace& trace,
                                          const CallGraphOptions& options);

}  // namespace waveprof::analysis
