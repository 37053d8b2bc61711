#pragma once

#include <memory>

#include "launch/gpu/vendor.h"

namespace waveprof::launch {

// GPUs come from the kernel driver; counters and sampling limits from rocprofiler-sdk.
std::shared_ptr<GpuVendor> make_amd_vendor();

// The version of the SDK that ROCm has, such as "1.0.0". Throws if the collector cannot use it.
std::string usable_sdk_version();
// Throws if the SDK would end a program that is given these further counters, which are from
// `file`. Call it before this process asks about counters.
void check_counter_definitions(const std::string& yaml, const std::string& file);

// Why this user cannot use the GPUs, with the fix; "" if they can.
std::string driver_access_problem();
// Why counters read zero on this GPU, with the fix; "" if they do not.
std::string power_state_problem(const Gpu& gpu);

}  // namespace waveprof::launch
