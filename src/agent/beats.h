// Signs of progress for a launcher that monitors the program. They are posted whether or not the
// process is collecting, and are all that it does between the stretches that are traced.
#pragma once

#include "agent/agent.h"
#include "capture/notice_board.h"

namespace waveprof::agent {

WAVEPROF_EXPORT bool is_monitored();

// These do nothing unless it is.
WAVEPROF_EXPORT void beat(capture::Beat::Kind kind);
WAVEPROF_EXPORT void beat_for_range(const char* name, bool is_outermost);

}  // namespace waveprof::agent
