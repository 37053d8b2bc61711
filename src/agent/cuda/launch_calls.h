// Reads what the driver's launch calls say about their kernels.
#pragma once

#include <cupti_callbacks.h>

#include <optional>
#include <string_view>

#include "model/events.h"

namespace waveprof::cuda {

enum class LaunchKind : uint8_t { kNone, kKernel, kKernelEx, kGraph, kBeginCapture, kEndCapture };
LaunchKind launch_kind_of(std::string_view function_name);

// Without times and a dispatch number. Nothing for a call that names no kernel.
std::optional<model::Kernel> describe_kernel(LaunchKind kind, const CUpti_CallbackData& call,
                                             uint32_t device);

// Asks the driver for what trace records lack, once for each kernel. Cheap enough for every launch.
void learn_kernel(LaunchKind kind, const CUpti_CallbackData& call);

}  // namespace waveprof::cuda
