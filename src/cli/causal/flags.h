#pragma once

#include <map>
#include <string>
#include <vector>

#include "command/options.h"
#include "launch/causal/options.h"
#include "launch/settings/settings.h"

namespace waveprof::cli {

struct CausalCommandFlags {
  void declare(Options& options);
  // The loaded settings of each run: one for every combination of the flags' groups.
  std::vector<launch::Settings> combinations() const;

  launch::Settings settings;  // what flags and defaults say for all runs
  std::map<std::string, std::vector<std::string>> groups;  // alternative values, by setting
  uint32_t iterations = 1;
  double sample_hz = 1000;
  std::string launcher;
  std::string config_folder;
  bool no_defaults = false;
};

// `speedups` apply unless the settings give some.
launch::CausalOptions causal_options(const launch::Settings& settings, std::string_view speedups);

}  // namespace waveprof::cli
