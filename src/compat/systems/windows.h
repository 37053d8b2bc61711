// When the settings say to collect.
#pragma once

#include <vector>

#include "compat/settings/settings.h"
#include "launch/plan.h"

namespace waveprof::compat {

// Empty when everything is traced. A malformed period is an Error.
std::vector<Period> trace_periods(const Settings& settings);
bool periods_follow_cpu_time(const Settings& settings);

// The ranges in which alone to collect; none for no such limit.
std::vector<std::string> region_names(const Settings& settings);

// The ring buffer, the regions and the periods. The agent's periods follow the wall clock and stop
// sampling too. Where that is not what was asked for, they are applied to the outputs instead.
void add_windows(const Settings& settings, launch::Plan& plan);

}  // namespace waveprof::compat
