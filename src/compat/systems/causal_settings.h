// The ROCPROFSYS_CAUSAL_ settings, to and from their typed form.
#pragma once

#include <string>
#include <vector>

#include "compat/settings/path_keys.h"
#include "launch/causal/options.h"
#include "launch/variables.h"

namespace waveprof::compat {

// One run of `causal`, and where its results go.
struct CausalRequest {
  enum class Backend { kAuto, kPerf, kTimer };

  launch::CausalOptions options;  // its speed-ups are empty while the user has given none
  Backend backend = Backend::kAuto;
  bool kokkos_progress = true;
  launch::Variables environment;

  OutputPlace place;
  std::string file = "experiments";
  bool reset = false;  // replace earlier experiments
  bool verbose = false;
};

// From "auto", "perf" or "timer". Another word is a UsageError.
CausalRequest::Backend parse_causal_backend(const std::string& word);

// Changes `request` as far as the ROCPROFSYS_ variables and the config files say.
void apply_causal_settings(const std::vector<std::string>& config_files,
                           const std::vector<std::string>& command, CausalRequest& request);

// A config file that repeats the run.
std::string causal_config(const CausalRequest& request);

}  // namespace waveprof::compat
