#pragma once

#include <vector>

#include "threadtrace/records.h"

namespace waveprof::threadtrace {

// Numbered as in the C interface.
enum WaveState : int32_t { kEmptyState, kIdleState, kExecutingState, kWaitingState, kStalledState };

using StateSpan = rocprofiler_thread_trace_decoder_wave_state_t;

// What a whole wave was doing, from its begin to its end without a gap: idle until its first
// instruction, waiting in an immediate one, stalled before another issues, and else executing.
std::vector<StateSpan> timeline_of(const Wave& wave);

}  // namespace waveprof::threadtrace
