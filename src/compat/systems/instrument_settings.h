#pragma once

#include <string>
#include <vector>

namespace waveprof::compat {

// The flags of rocprof-sys-instrument that are defaults for settings.
struct InstrumentDefaults {
  std::vector<std::string> config_files;
  bool mpi = false;
  bool sampling = false;
  std::string regions;
};

// As "ROCPROFSYS_NAME=value".
std::vector<std::string> setting_variables(const InstrumentDefaults& defaults);

}  // namespace waveprof::compat
