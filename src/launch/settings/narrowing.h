#pragma once

#include "launch/plan.h"
#include "launch/settings/settings.h"
#include "model/trace.h"

namespace waveprof::launch {

// Takes out of `trace` what the settings keep out of the output files: categories, operations,
// inlined frames, annotations, and whatever lies outside windows that the agent did not apply.
void narrow(const Settings& settings, const Plan& plan, model::Time launched, model::Trace& trace);

}  // namespace waveprof::launch
