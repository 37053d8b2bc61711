// When the settings say to collect.
#pragma once

#include <vector>

#include "launch/plan.h"
#include "launch/settings/settings.h"

namespace waveprof::launch {

// Empty when everything is traced. A malformed period is an Error.
std::vector<Period> trace_periods(const Settings& settings);
bool periods_follow_cpu_time(const Settings& settings);
bool in_periods(const std::vector<Period>& periods, uint64_t since_launch_ns);

// The ring buffer and the periods. The agent's periods follow the wall clock and stop sampling too.
// Where that is not what was asked for, narrow() applies the periods afterwards instead.
void add_windows(const Settings& settings, Plan& plan);

}  // namespace waveprof::launch
