// Named sets of settings, for rocprof-sys-run --preset.
#pragma once

#include <string>
#include <vector>

#include "compat/settings/settings.h"

namespace waveprof::compat {

std::vector<std::string> built_in_preset_names();
// `name` is a built-in preset, one in $ROCPROFSYS_PRESET_DIR, or the path of a config file.
void apply_preset(const std::string& name, Settings& settings);

std::string list_presets();
std::string explain_preset(const std::string& name);

}  // namespace waveprof::compat
