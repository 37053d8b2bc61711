// Runs causal experiments on a target, one after the other, from the launcher.
#pragma once

#include <memory>
#include <span>

#include "launch/causal/options.h"
#include "launch/plan.h"
#include "model/causal.h"

namespace waveprof::launch {

// Makes `plan` a run of experiments instead of a recording. The result is filled in when the run
// ends. `earlier` runs guide what an end-to-end experiment selects.
std::shared_ptr<const model::CausalRun> add_experiments(Plan& plan, const CausalOptions& options,
                                                        std::span<const model::CausalRun> earlier);

}  // namespace waveprof::launch
