// The flags of rocprof-sys-run that each stand for several settings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/options.h"
#include "compat/settings/settings.h"

namespace waveprof::compat {

class PresetFlags {
 public:
  void declare(Options& options, Settings& settings);

  // What was asked about presets; "" if nothing was.
  std::string answer() const;
  bool wants_export() const { return export_path_.has_value(); }
  // Writes those of the loaded settings that are not defaults, as a config file.
  void export_config(const Settings& settings) const;

 private:
  bool lists_ = false;
  std::string explained_;
  std::optional<std::string> export_path_;  // "" for stdout
};

// --output-format: turns these outputs on, and the others off.
void choose_output_formats(const std::vector<std::string>& words, Settings& settings);

}  // namespace waveprof::compat
