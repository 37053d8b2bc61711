#pragma once

#include <string>
#include <vector>

#include "compat/settings/settings.h"
#include "compat/systems/outputs.h"

namespace waveprof::compat {

// The rocprof-sys settings that `waveprof record` obeys on request: --config and --setting.
class RecordSettings {
 public:
  // Asks for the ROCPROFSYS_ variables, and for these config files.
  void read_config(const std::vector<std::string>& files);
  // From "NAME=VALUE". A mistake is a UsageError.
  void set(const std::string& assignment);

  // Does nothing unless one of the above was called.
  void apply(launch::Plan& plan, SystemsOutputs& outputs);

 private:
  Settings settings_;
  bool is_used_ = false;
  bool reads_config_ = false;
};

}  // namespace waveprof::compat
