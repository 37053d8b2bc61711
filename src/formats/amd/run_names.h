// rocprofv3 names the files of a run <prefix>_<name>.<extension>.
#pragma once

#include <string>

namespace waveprof::formats {

// Whether a file with this name should be one that can be read.
bool has_rocprof_name(const std::string& path);
// The absolute path up to <name>, or else up to the extension.
std::string run_of(const std::string& path);

}  // namespace waveprof::formats
