#pragma once

#include <vector>

#include "analysis/findings/finding.h"
#include "analysis/metrics/kernel_verdict.h"

namespace waveprof::analysis {

// What the kernels' hardware counters say to fix, largest cost first.
std::vector<Finding> counter_findings(const metrics::Overview& overview);

}  // namespace waveprof::analysis
