// Where ROCm is installed, and what a process sees of it. The launcher uses this too.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace waveprof::rocm {

inline constexpr char kSdkLibrary[] = "librocprofiler-sdk.so";

// The paths that fit a shell's pattern, with the highest numbers first.
std::vector<std::string> paths_like(const std::string& pattern);
// So that a path stands for itself in such a pattern.
std::string literally(const std::string& path);

// $ROCM_PATH, /opt/rocm, and the releases beside that, the newest first.
std::vector<std::string> installed_roots();

// `path` or, when only versioned names exist (libx.so.1), the last of those; otherwise "".
std::string resolve_library(const std::string& path);

// The file of counters that the SDK at `library` will read, or "", in which case it would end the
// process. A wheel may have none; it is then pointed to that of an installation with the same SDK.
std::string find_counter_definitions(const std::string& library, uint32_t version);
inline constexpr char kNoCounterDefinitions[] =
    "this rocprofiler-sdk came without its definitions of counters; set ROCPROFILER_METRICS_PATH "
    "to share/rocprofiler-sdk of the same ROCm release";

// The GPUs that HIP shows, in its order, as places among all the GPUs' UUIDs.
std::vector<uint32_t> gpus_in_hip_order(std::span<const std::string> uuids);

}  // namespace waveprof::rocm
