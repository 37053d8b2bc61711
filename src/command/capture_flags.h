// Where the capture goes, for every command that records.
#pragma once

#include <string>

#include "command/options.h"
#include "launch/plan.h"

namespace waveprof {

// Begins the group "Capture", with -d, --overwrite, --append, --staging and --selected-regions.
void declare_capture_flags(Options& options, launch::Plan& plan);
// Names the folder after `program`, unless -d has named it.
void choose_default_folder(launch::Plan& plan, const std::string& program);

}  // namespace waveprof
