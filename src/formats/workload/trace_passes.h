// Dispatches and counters from a capture or from rocprofv3's output, by way of the trace model.
#pragma once

#include <string>
#include <vector>

#include "formats/workload/pass.h"
#include "formats/workload/workload.h"

namespace waveprof::formats {

// Processes that collected the same counters make one pass. All counters are kept, under their
// stored names. The workload learns of the GPU, unless it knows already, and of any PC samples.
std::vector<Pass> read_trace_passes(const std::vector<std::string>& paths, Workload& workload);

}  // namespace waveprof::formats
