// The JSON in which rocprofiler-systems keeps presets. It groups the settings under other names, as
// in {"sampling": {"enabled": true, "frequency_hz": {"value": 50}}}.
#pragma once

#include <string>
#include <vector>

#include "compat/settings/json_tree.h"

namespace waveprof::compat {

struct PresetEntry {
  std::string setting;  // or the member's path, if that stands for no setting
  std::string value;
  const char* key;  // as in JsonNode
};

bool is_preset(const JsonNode& root);
// In the order of the text.
std::vector<PresetEntry> preset_entries(const JsonNode& root);

}  // namespace waveprof::compat
