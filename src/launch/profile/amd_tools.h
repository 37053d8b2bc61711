// How AMD's own tools are told to collect a pass.
#pragma once

#include <string>
#include <vector>

#include "launch/profile/request.h"
#include "launch/recording.h"

namespace waveprof::launch {

std::string amd_tool_path(const ProfileRequest& request);
std::string amd_output_folder(const ProfileRequest& request, const Pass& pass);

// For librocprofiler-sdk-tool.so, but for LD_PRELOAD. It counts only if `counting_gpu` is given.
Variables amd_tool_variables(const ProfileRequest& request, const Pass& pass,
                             const Gpu* counting_gpu);

// The one that $ROCPROF, PATH or ROCm has and that is not waveprof under that name; or "".
std::string find_amd_rocprofv3();
std::vector<std::string> rocprofv3_command(const ProfileRequest& request, const Pass& pass);

}  // namespace waveprof::launch
