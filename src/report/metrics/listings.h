// Lists of what a catalogue or a workload holds.
#pragma once

#include <string>

#include "analysis/metrics/operators.h"
#include "analysis/metrics/study.h"

namespace waveprof::report {

std::string list_metrics(const metrics::Catalogue& catalogue);
std::string list_blocks(const metrics::Catalogue& catalogue);

// Tables 0.1 and 0.2. Selected kernels are listed however far down they are.
std::string list_kernels(const metrics::Study& study, size_t most_rows, int decimals);
std::string list_dispatches(const metrics::Study& study, size_t most_rows, int decimals);
std::string list_operators(const metrics::OperatorNode& root, const metrics::Study& study,
                           int decimals);
std::string list_system_info(const metrics::Study& study);

}  // namespace waveprof::report
