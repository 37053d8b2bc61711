#include "compat/systems/instrument_settings.h"

#include "base/text.h"
#include "compat/settings/table.h"

namespace waveprof::compat {

std::vector<std::string> setting_variables(const InstrumentDefaults& defaults) {
  std::vector<std::string> pairs;
  const auto add = [&pairs](const char* setting, const std::string& value) {
    pairs.push_back(find_setting(setting)->variable() + "=" + value);
  };
  if (!defaults.config_files.empty()) add("CONFIG_FILE", join(defaults.config_files, ":"));
  if (defaults.mpi) add("USE_MPIP", "ON");
  if (defaults.sampling) add("USE_SAMPLING", "ON");
  if (!defaults.regions.empty()) add("SELECTED_REGIONS", defaults.regions);
  return pairs;
}

}  // namespace waveprof::compat
