// When the settings say to collect.
#pragma once

#include <vector>

#include "launch/plan.h"
#include "launch/settings/settings.h"

namespace waveprof::launch {

// Empty when everything is traced. A malformed period is an Error.
std::vector<Period> trace_periods(const Settings& settings);
bool in_periods(const std::vector<Period>& periods, uint64_t since_launch_ns);

// The ring buffer and the periods. The agent's periods stop sampling too, so when the sampler has a
// window of its own they are left out of the plan, and narrow() applies them afterwards.
void add_windows(const Settings& settings, Plan& plan);

}  // namespace waveprof::launch
