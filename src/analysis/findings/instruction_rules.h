#pragma once

#include <vector>

#include "analysis/findings/finding.h"
#include "analysis/metrics/hotspots.h"
#include "analysis/threadtrace/thread_trace.h"

namespace waveprof::analysis {

void find_costly_waits(const ThreadTraceSummary& dispatch, std::vector<Finding>& findings);
// `kernel_ns` is 0 when the kernel's time is not known.
void find_stalled_instructions(const metrics::KernelHotspots& kernel, double kernel_ns,
                               std::vector<Finding>& findings);

}  // namespace waveprof::analysis
