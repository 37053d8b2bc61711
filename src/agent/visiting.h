#pragma once

#include "agent/agent.h"

namespace waveprof::agent {

// Whether the program is to go on unrecorded: it was attached to, is monitored, or is recorded for
// a limited time. While it does not collect, a collector must then cost it nothing at all, even if
// that loses what a pause would keep, such as the operators of a graph that is captured meanwhile.
WAVEPROF_EXPORT bool is_visiting();

// Tells the launcher that a collector is getting ready to trace (1), or has done so (-1).
WAVEPROF_EXPORT void count_starting_collector(int change);

}  // namespace waveprof::agent
