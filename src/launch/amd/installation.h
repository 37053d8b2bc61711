// The ROCm that the launcher itself uses: to list counters, read sensors and measure ceilings. A
// program's collector looks for its own, in agent/rocm/offer.cpp.
#pragma once

#include <string>
#include <vector>

namespace waveprof::launch {

// $ROCM_PATH. Without that, the first of: a wheel of the Python on PATH, the installation on PATH,
// /opt/rocm, and the newest release beside it.
std::string rocm_root();
// Such as "7.0.2", or "" when ROCm is not installed or does not say.
std::string rocm_version();
int rocm_major_version();  // 0 when unknown

// A library below the first of those places that has it, or "".
std::string find_in_rocm(const std::string& library);
// What to try for one of ROCm's libraries: that, then the loader's search.
std::vector<std::string> rocm_library_candidates(const std::string& name);

}  // namespace waveprof::launch
