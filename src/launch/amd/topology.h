// AMD's GPUs as the kernel driver describes them. This needs no ROCm.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "launch/gpu/vendor.h"

namespace waveprof::launch {

// `path` (in /sys or /dev) under $WAVEPROF_SYSTEM_ROOT, for a host's tree mounted elsewhere.
std::string system_path(std::string_view path);

// Those that HIP shows this process, by HIP's ordinal. Beside sysinfo.csv's columns, their facts
// have "node" (KFD's number) and "performance_level" (the power state).
std::vector<Gpu> read_amd_gpus();

// A typical GPU of an architecture, to plan for where there is none.
Gpu typical_amd_gpu(const std::string& architecture);

}  // namespace waveprof::launch
