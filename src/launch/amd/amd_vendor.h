#pragma once

#include <memory>

#include "launch/gpu/vendor.h"

namespace waveprof::launch {

// GPUs come from the kernel driver; counters and sampling limits from rocprofiler-sdk.
std::shared_ptr<GpuVendor> make_amd_vendor();

// The version of the SDK that ROCm has, such as "1.0.0". Throws if the collector cannot use it.
std::string usable_sdk_version();

// Why this user cannot use the GPUs, with the fix; "" if they can.
std::string driver_access_problem();
// Why counters read zero on this GPU, with the fix; "" if they do not.
std::string power_state_problem(const Gpu& gpu);

}  // namespace waveprof::launch
