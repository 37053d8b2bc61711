#include "agent/cuda/launches.h"

#include <cupti.h>

#include <memory>
#include <mutex>
#include <optional>

#include "agent/agent.h"
#include "agent/cuda/api_calls.h"
#include "agent/cuda/libraries.h"
#include "agent/gpu/dispatch_filter.h"
#include "base/variables.h"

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

// Nothing for a launch that the filters leave out.
std::optional<Launch> choose(LaunchKind kind, const CUpti_CallbackData& call) {
  Launch launch{.context = call.context,
                .correlation = call.correlationId,
                .is_graph = kind == LaunchKind::kGraph};
  if (call.context == nullptr) return std::nullopt;
  CUPTI_CALL(cuptiGetDeviceId, call.context, &launch.device);
  if (launch.is_graph) return launch;

  const std::optional<model::Kernel> described = describe_kernel(kind, call, launch.device);
  if (!described) return std::nullopt;
  launch.kernel = *described;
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

void start_measuring() {
  const bool samples = agent::setting(variable::kPcSampling) != nullptr;
  const bool counters = agent::setting(variable::kCounters) != nullptr;
  if (!samples && !counters) return;
  if (samples && counters) {
    agent::warn("an NVIDIA GPU cannot give counters and PC samples in one run; taking counters");
  }
  auto state = std::make_unique<Measuring>();
  state->meter =
      counters ? make_counter_meter(state->filter.counter_sets()) : make_pc_sampling_meter();
  measuring = state.release();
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
