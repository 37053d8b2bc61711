#include "agent/cuda/launches.h"

#include <cupti.h>

#include <mutex>
#include <optional>

#include "agent/agent.h"
#include "agent/cuda/api_calls.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/libraries.h"
#include "agent/gpu/dispatch_filter.h"
#include "agent/gpu/kernel_settings.h"

namespace waveprof::cuda {
namespace {

struct Measuring {
  agent::DispatchFilter filter;
  Meter* meter = nullptr;
  bool ended = false;

  // Recursive, because guarded() runs both inside a launch and alone.
  std::recursive_mutex mutex;
  std::optional<Launch> current;
  // While a stream is captured into a graph, launches run nothing and synchronising is an error.
  int open_captures = 0;
};

Measuring* measuring = nullptr;

template <class Step>
void guarded(Step step) {
  const std::lock_guard lock(measuring->mutex);
  if (measuring->ended) return;
  const OwnCalls own_calls;
  try {
    step(*measuring->meter);
  } catch (const Failure& failure) {
    measuring->ended = true;
    agent::count_loss("kernel_measurement_failures");
    agent::warn(std::string("kernels are not measured from here on: ") + failure.what());
  }
}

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
  const uint32_t registers = attribute_of(function, CU_FUNC_ATTRIBUTE_NUM_REGS, device);
  const uint32_t shared = attribute_of(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, device);
  const bool per_thread = std::string_view(call.functionName).ends_with("_ptsz");
  uint32_t stream = 0;
  CUPTI_TRY(cuptiGetStreamIdEx, call.context, config.hStream, per_thread, &stream);
  return {.correlation = call.correlationId,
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

// Nothing for a launch that the filters leave out.
std::optional<Launch> choose(LaunchKind kind, const CUpti_CallbackData& call) {
  Launch launch{.context = call.context,
                .correlation = call.correlationId,
                .is_graph = kind == LaunchKind::kGraph};
  if (call.context == nullptr) return std::nullopt;
  CUPTI_CALL(cuptiGetDeviceId, call.context, &launch.device);
  if (launch.is_graph) return launch;
  if (call.symbolName == nullptr) return std::nullopt;

  if (kind == LaunchKind::kKernelEx) {
    const auto& params = *static_cast<const cuLaunchKernelEx_params*>(call.functionParams);
    if (params.config == nullptr) return std::nullopt;
    launch.kernel = describe(call, params.f, *params.config, launch.device);
  } else {
    // cuLaunchKernel's parameters begin with these too.
    const auto& params = *static_cast<const cuLaunchCooperativeKernel_params*>(call.functionParams);
    launch.kernel = describe(call, params.f, params, launch.device);
  }
  const model::Kernel& kernel = launch.kernel;
  const std::optional<size_t> set = measuring->filter.select(
      call.symbolName,
      {.work_items = kernel.grid_x * kernel.grid_y * kernel.grid_z,
       .workgroup_size = kernel.workgroup.x * kernel.workgroup.y * kernel.workgroup.z,
       .shared_bytes = kernel.shared_bytes});
  if (!set) return std::nullopt;
  launch.counter_set = *set;
  return launch;
}

}  // namespace

LaunchKind launch_kind_of(std::string_view name) {
  if (name == "cuLaunchKernel" || name == "cuLaunchCooperativeKernel") return LaunchKind::kKernel;
  if (name == "cuLaunchKernelEx") return LaunchKind::kKernelEx;
  if (name == "cuGraphLaunch") return LaunchKind::kGraph;
  if (name.starts_with("cuStreamBeginCapture")) return LaunchKind::kBeginCapture;
  return name == "cuStreamEndCapture" ? LaunchKind::kEndCapture : LaunchKind::kNone;
}

void start_measuring() {
  const bool samples = agent::setting(agent::kPcSamplingSetting) != nullptr;
  const bool counters = agent::setting(agent::kCountersSetting) != nullptr;
  if (!samples && !counters) return;
  if (samples && counters) {
    agent::warn("an NVIDIA GPU cannot give counters and PC samples in one run; taking counters");
  }
  measuring = new Measuring;
  measuring->meter =
      counters ? make_counter_meter(measuring->filter.counter_sets()) : make_pc_sampling_meter();
}

bool measures_kernels() {
  return measuring != nullptr;
}

void before_launch(LaunchKind kind, const CUpti_CallbackData& call) {
  measuring->mutex.lock();
  guarded([&](Meter& meter) {
    const bool runs_work = kind != LaunchKind::kBeginCapture && measuring->open_captures == 0 &&
                           kind != LaunchKind::kEndCapture;
    if (runs_work && agent::collecting()) measuring->current = choose(kind, call);
    if (measuring->current) {
      meter.begin(*measuring->current);
    } else {
      meter.stand_aside();
    }
  });
}

void after_launch(LaunchKind kind, const CUpti_CallbackData& call) {
  const bool succeeded = *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
  if (kind == LaunchKind::kBeginCapture && succeeded) ++measuring->open_captures;
  if (kind == LaunchKind::kEndCapture && measuring->open_captures > 0) --measuring->open_captures;
  if (measuring->current) guarded([&](Meter& meter) { meter.end(*measuring->current, succeeded); });
  measuring->current.reset();
  measuring->mutex.unlock();
}

void on_module_loaded(std::string_view cubin) {
  const OwnCalls own_calls;
  measuring->meter->module_loaded(cubin);
}

void stop_measuring(CUcontext context) {
  guarded([context](Meter& meter) {
    meter.release(context);
    measuring->ended = context == nullptr;
  });
}

CurrentContext::CurrentContext(CUcontext context) {
  DRIVER_CALL(cuCtxPushCurrent, context);
}

CurrentContext::~CurrentContext() {
  CUcontext popped = nullptr;
  DRIVER_TRY(cuCtxPopCurrent, &popped);
}

}  // namespace waveprof::cuda
