// Estimates how much of each instruction's time overlaps other work on its SIMD, as ROCprof Compute
// Viewer does. Making such cycles shorter gains little.
#pragma once

#include <map>

#include "analysis/threadtrace/thread_trace.h"
#include "threadtrace/records.h"

namespace waveprof::analysis {

std::map<threadtrace::PcKey, HiddenCycles> find_hidden_latency(
    const formats::DecodedDispatch& dispatch);

}  // namespace waveprof::analysis
