#pragma once

#include <vector>

#include "analysis/findings/finding.h"
#include "analysis/metrics/hotspots.h"
#include "analysis/threadtrace/thread_trace.h"

namespace waveprof::analysis {

// Its kernel, or what stands for one whose name is not known.
std::string subject_of(const ThreadTraceSummary& dispatch);

// These give each finding its share of its kernel's time. The caller knows how much that ran.
// `most_saved` is the share that can go before some unit is full.
std::vector<Finding> find_costly_waits(const ThreadTraceSummary& dispatch, double most_saved);
std::optional<Finding> find_stalled_instruction(const metrics::KernelHotspots& kernel,
                                                double most_saved);

}  // namespace waveprof::analysis
