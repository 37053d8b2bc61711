#pragma once

#include <string>

#include "model/causal.h"

namespace waveprof::formats {

// Throws if `<stem>.json` holds something that experiments cannot be added to.
void check_experiment_files(const std::string& stem);

// Adds the run to `<stem>.coz`, for the Coz viewer, and `<stem>.json`, in the layout of AMD's
// rocprof-sys-causal; with `reset`, it replaces what they hold. Several launchers may do so at
// once.
void save_experiments(const std::string& stem, const model::CausalRun& run, bool reset);

}  // namespace waveprof::formats
