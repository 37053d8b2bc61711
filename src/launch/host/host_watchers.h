#pragma once

#include "launch/plan.h"

namespace waveprof::launch {

// Adds the watchers of the time that threads spend off the CPU, and the variable that they need.
void add_host_watchers(const Plan& plan, Watchers& watchers, Variables& variables);

}  // namespace waveprof::launch
