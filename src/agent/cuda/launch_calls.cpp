#include "agent/cuda/launch_calls.h"

#include <cupti.h>

#include <algorithm>
#include <atomic>

#include "agent/cuda/api_calls.h"
#include "agent/cuda/correlation.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/libraries.h"

namespace waveprof::cuda {
namespace {

// A thread is given at least this many, and trace records say what it was given.
constexpr uint32_t kMinRegisters = 16;

// A launch may name its kernel by a CUfunction or by a CUkernel.
uint32_t attribute_of(CUfunction function, CUfunction_attribute attribute, uint32_t device) {
  int value = 0;
  if (DRIVER_TRY(cuFuncGetAttribute, &value, attribute, function) != CUDA_SUCCESS) {
    DRIVER_TRY(cuKernelGetAttribute, &value, attribute, reinterpret_cast<CUkernel>(function),
               static_cast<CUdevice>(device));
  }
  return value;
}

template <class Config>
model::Kernel describe(const CUpti_CallbackData& call, CUfunction function, const Config& config,
                       uint32_t device) {
  const uint32_t registers =
      std::max(kMinRegisters, attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS, device));
  const uint32_t shared = attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, device);
  const bool per_thread = std::string_view(call.functionName).ends_with("_ptsz");
  uint32_t stream = 0;
  CUPTI_TRY(cuptiGetStreamIdEx, call.context, config.hStream, per_thread, &stream);
  return {.correlation = wide_correlation(call.correlationId),
          .queue = stream,
          .grid_x = uint64_t{config.gridDimX} * config.blockDimX,
          .grid_y = uint64_t{config.gridDimY} * config.blockDimY,
          .grid_z = uint64_t{config.gridDimZ} * config.blockDimZ,
          .workgroup = {config.blockDimX, config.blockDimY, config.blockDimZ},
          .shared_bytes = shared + config.sharedMemBytes,
          .private_bytes = attribute_of(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, device),
          .symbol = symbol_id(call.symbolName, registers, shared),
          .device = device_id(device),
          .stream = stream_id(stream)};
}

// A collision only means asking the driver again.
bool is_new(CUfunction function) {
  constexpr size_t kSlots = 4093;
  static std::atomic<CUfunction> seen[kSlots];
  std::atomic<CUfunction>& slot = seen[reinterpret_cast<uintptr_t>(function) % kSlots];
  if (slot.load(std::memory_order_relaxed) == function) return false;
  slot = function;
  return true;
}

CUfunction function_of(LaunchKind kind, const void* params) {
  return kind == LaunchKind::kKernelEx
             ? static_cast<const cuLaunchKernelEx_params*>(params)->f
             : static_cast<const cuLaunchCooperativeKernel_params*>(params)->f;
}

}  // namespace

LaunchKind launch_kind_of(std::string_view name) {
  if (name == "cuLaunchKernel" || name == "cuLaunchCooperativeKernel") return LaunchKind::kKernel;
  if (name == "cuLaunchKernelEx") return LaunchKind::kKernelEx;
  if (name == "cuGraphLaunch") return LaunchKind::kGraph;
  if (name.starts_with("cuStreamBeginCapture")) return LaunchKind::kBeginCapture;
  return name == "cuStreamEndCapture" ? LaunchKind::kEndCapture : LaunchKind::kNone;
}

std::optional<model::Kernel> describe_kernel(LaunchKind kind, const CUpti_CallbackData& call,
                                             uint32_t device) {
  if (call.symbolName == nullptr) return std::nullopt;
  if (kind == LaunchKind::kKernelEx) {
    const auto& params = *static_cast<const cuLaunchKernelEx_params*>(call.functionParams);
    if (params.config == nullptr) return std::nullopt;
    return describe(call, params.f, *params.config, device);
  }
  // cuLaunchKernel's parameters begin with these too.
  const auto& params = *static_cast<const cuLaunchCooperativeKernel_params*>(call.functionParams);
  return describe(call, params.f, params, device);
}

void learn_kernel(LaunchKind kind, const CUpti_CallbackData& call) {
  if (kind != LaunchKind::kKernel && kind != LaunchKind::kKernelEx) return;
  if (call.context == nullptr || !is_new(function_of(kind, call.functionParams))) return;
  const OwnCalls own_calls;
  uint32_t device = 0;
  if (CUPTI_TRY(cuptiGetDeviceId, call.context, &device) != CUPTI_SUCCESS) return;
  if (const std::optional<model::Kernel> kernel = describe_kernel(kind, call, device)) {
    set_local_bytes(kernel->symbol, kernel->private_bytes);
  }
}

}  // namespace waveprof::cuda
