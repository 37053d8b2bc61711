#pragma once

#include "agent/agent.h"

namespace waveprof::agent::host {

// Samples the stacks of the process's threads, as the WAVEPROF_SAMPLE_* settings ask.
Listener& sampling();
// Tells the launcher, which records the time off the CPU, when collection pauses and resumes.
Listener& collection_reporter();

}  // namespace waveprof::agent::host
