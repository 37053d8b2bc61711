#pragma once

#include <string>
#include <vector>

#include "analysis/diff/comparison.h"

namespace waveprof::analysis {

// Each path is one run: a trace in any format, or a workload folder.
Comparison compare_runs(const std::vector<std::string>& base,
                        const std::vector<std::string>& changed, DiffLimits limits);

}  // namespace waveprof::analysis
