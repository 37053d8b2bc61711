#pragma once

#include "launch/recording.h"

namespace waveprof::launch {

// Runs a plan in which one of AMD's tools collects, as the plan's command and environment say.
Outcome run_under_other_tool(const Plan& plan);

}  // namespace waveprof::launch
