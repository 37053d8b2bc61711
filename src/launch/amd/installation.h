// Where ROCm is, and which release.
#pragma once

#include <string>
#include <vector>

namespace waveprof::launch {

// $ROCM_PATH, or /opt/rocm.
std::string rocm_root();
// Such as "7.0.2", or "" when ROCm is not installed.
std::string rocm_version();
int rocm_major_version();  // 0 when unknown

// `path` or, when only versioned names exist (libx.so.1), the first of those; otherwise "".
std::string resolve_library(const std::string& path);
// What to try for one of ROCm's libraries: the installation's, then the loader's search.
std::vector<std::string> rocm_library_candidates(const std::string& name);

// Whether a program may be told to load our ROCm collector. ROCm's runtime aborts when it is given
// a tool and finds no rocprofiler-sdk, so this warns and says no on an AMD machine without one.
bool can_load_rocm_collector();

}  // namespace waveprof::launch
