#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "command/options.h"
#include "compat/systems/causal_settings.h"

namespace waveprof::cli {

class CausalCommandFlags {
 public:
  void declare(Options& options);
  // One run for every combination of the flags' groups. The flags beat what `base` says.
  std::vector<compat::CausalRequest> combinations(compat::CausalRequest base) const;

  std::vector<std::string> config_files;
  uint32_t iterations = 1;
  double sample_hz = 1000;
  std::string launcher;
  std::string config_folder;
  bool no_defaults = false;

 private:
  void declare_experiments(Options& options);
  void declare_files(Options& options);

  std::optional<bool> by_line_;
  std::optional<bool> end_to_end_;
  std::optional<double> delay_seconds_;
  std::optional<double> duration_seconds_;
  std::optional<compat::CausalRequest::Backend> backend_;
  std::map<size_t, Options::Words> groups_;  // alternative values, by the index of their flag
  std::optional<std::string> folder_;
  std::optional<std::string> file_;
  std::optional<bool> reset_;
  std::optional<int> verbosity_;
  bool debug_ = false;
  bool monochrome_ = false;
};

}  // namespace waveprof::cli
