#include "agent/cuda/gpus_in_use.h"

#include <cupti.h>

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "agent/agent.h"
#include "agent/cuda/api_calls.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/libraries.h"
#include "agent/sampled_gpus.h"

namespace waveprof::cuda {
namespace {

constexpr uint64_t kSettledNs = 300'000'000;
// Some programs allocate in every step.
constexpr uint64_t kLongestWaitNs = 10'000'000'000;

struct Unannounced {
  std::mutex mutex;
  std::map<uint32_t, CUuuid> gpus;  // by ordinal
  model::Time since = 0;
  size_t kernels = 0;  // that were known at the last look
};

Unannounced& unannounced() {
  static auto* const instance = new Unannounced;
  return *instance;
}

std::atomic<model::Time> last_set_up = 0;
std::atomic<uint32_t> session = 1;
thread_local std::pair<uint32_t, CUcontext> known_context;  // and its session

void announce(uint32_t ordinal, const CUuuid& uuid) {
  constexpr uint32_t kFirstCuptiThatSamples = 24;
  agent::announce_gpu(model::Vendor::kNvidia, ordinal, uuid_text(uuid),
                      cupti_version() >= kFirstCuptiThatSamples ? cupti_path() : "");
}

}  // namespace

void on_work_in(CUcontext context) {
  const std::pair current(session.load(std::memory_order_relaxed), context);
  if (std::exchange(known_context, current) == current) return;
  if (!agent::launcher_samples_gpus() || !has_driver()) return;
  const OwnCalls own_calls;
  uint32_t ordinal = 0;
  CUdevice device = 0;
  CUuuid uuid{};
  if (CUPTI_TRY(cuptiGetDeviceId, context, &ordinal) != CUPTI_SUCCESS ||
      DRIVER_TRY(cuDeviceGet, &device, static_cast<int>(ordinal)) != CUDA_SUCCESS ||
      DRIVER_TRY(cuDeviceGetUuid_v2, &uuid, device) != CUDA_SUCCESS) {
    return;
  }
  if (agent::waits_for_sampler()) return announce(ordinal, uuid);
  on_setting_up();
  const std::lock_guard lock(unannounced().mutex);
  if (unannounced().gpus.empty()) unannounced().since = agent::nanoseconds();
  unannounced().gpus[ordinal] = uuid;
}

void on_setting_up() {
  last_set_up.store(agent::nanoseconds(), std::memory_order_relaxed);
}

void forget_gpus_in_use() {
  ++session;
}

void announce_gpus_once_settled() {
  const std::lock_guard lock(unannounced().mutex);
  const size_t kernels = symbol_count();
  if (std::exchange(unannounced().kernels, kernels) != kernels) on_setting_up();
  const model::Time now = agent::nanoseconds();
  if (now < last_set_up + kSettledNs && now < unannounced().since + kLongestWaitNs) return;
  for (const auto& [ordinal, uuid] : std::exchange(unannounced().gpus, {})) announce(ordinal, uuid);
}

}  // namespace waveprof::cuda
