// The driver loads this library, named by CUDA_INJECTION64_PATH, from inside cuInit.
#include <cupti_callbacks.h>

#include <cstdlib>
#include <mutex>

#include "agent/agent.h"
#include "agent/cuda/activity.h"
#include "agent/cuda/api_calls.h"
#include "agent/cuda/blas.h"
#include "agent/cuda/gpus_in_use.h"
#include "agent/cuda/graph_nodes.h"
#include "agent/cuda/launches.h"
#include "agent/cuda/libraries.h"
#include "agent/cuda/migration.h"
#include "agent/cuda/rivals.h"
#include "agent/operators/operators.h"
#include "agent/pauses.h"
#include "base/variables.h"

namespace waveprof::cuda {
namespace {

constexpr useconds_t kFlushIntervalMicroseconds = 100'000;

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) return stop_measuring(resource.context);
  const auto* graph = static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) return on_node_created(*graph);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) return on_node_cloned(*graph);
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  on_module_loaded({module.pCubin, module.cubinSize});
}

void on_fatal_error(const CUpti_StateData& state);

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_STATE) {
    on_fatal_error(*static_cast<const CUpti_StateData*>(data));
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  } else {
    on_api_call(domain, id, *static_cast<const CUpti_CallbackData*>(data));
  }
}

void subscribe() {
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUptiResult result = CUPTI_TRY(cuptiSubscribe, &subscriber, on_callback, nullptr);
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Failure(
        "another profiler in this process (torch.profiler, Proton or Nsight, for example) already "
        "has CUPTI, which serves one tool at a time. Turn that one off");
  }
  check(result, "cuptiSubscribe");
  // Before CUDA 12.3 there is no such callback.
  CUPTI_TRY(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_STATE,
            CUPTI_CBID_STATE_FATAL_ERROR);
  start_measuring();
  watch_api_calls(subscriber);
  if (agent::number_setting(variable::kOperators, 0) != 0) {
    for (const CUpti_CallbackId id :
         {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
      CUPTI_CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
    }
  }
  if (!measures_kernels()) return;
  for (const CUpti_CallbackId id :
       {CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, CUPTI_CBID_RESOURCE_MODULE_LOADED}) {
    CUPTI_CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
}

class Collector final : public agent::Listener {
 public:
  void start() {
    let_rivals_have_counters();
    subscribe();
    start_activity();
    keep_rivals_from_cupti();
    running_ = true;
    agent::declare_buffered_records();
    agent::add_listener(*this);
    agent::follow_other_processes();
    set_tracing(agent::collecting());
    agent::start_background_thread(flush_periodically, this);
  }

  // A forked child has none of CUPTI's threads, and may not use CUDA.
  void forked() override { running_ = false; }

  // CUPTI has shut itself down, and a call would start it again.
  void give_up() { running_ = false; }

  void collecting_changed(bool collecting) override {
    if (!running_) return;
    try {
      if (!collecting) agent::record_collecting(false);
      set_tracing(collecting);
      if (collecting) agent::record_collecting(true);
    } catch (const Failure& failure) {
      agent::warn(failure.what());
    }
  }

  void stopping() override {
    if (!running_.exchange(false)) return;
    const std::lock_guard lock(flush_mutex_);
    if (measures_kernels()) stop_measuring(nullptr);
    finish_activity();
    count_unseen_migration();
    if (still_receives_activity()) return;
    agent::count_loss("processes_with_gpu_work_missing");
    agent::warn(
        "another profiler in this process took over CUPTI's records, so GPU work is missing from "
        "then on. Turn that one off");
  }

 private:
  static void* flush_periodically(void* argument) {
    auto& collector = *static_cast<Collector*>(argument);
    while (true) {
      usleep(kFlushIntervalMicroseconds);
      waveprof_watch_operators();
      watch_blas();
      const std::lock_guard lock(collector.flush_mutex_);
      if (!collector.running_) return nullptr;
      flush_activity();
      announce_gpus_once_settled();
    }
  }

  std::atomic<bool> running_{false};
  std::mutex flush_mutex_;
};

Collector collector;

void on_fatal_error(const CUpti_StateData& state) {
  collector.give_up();
  const char* message = state.notification.message;
  agent::count_loss("processes_with_gpu_work_missing");
  agent::warn(std::string("CUPTI gave up, so GPU work is missing from then on: ") +
              (message != nullptr ? message : "it does not say why"));
}

void start() {
  waveprof_watch_operators();
  watch_blas();
  try {
    collector.start();
    // The agent's own exit handler is older than CUDA's, and so would run after CUDA has gone.
    std::atexit([] { collector.stopping(); });
  } catch (const Failure& failure) {
    agent::count_loss("processes_with_gpu_work_missing");
    agent::warn(std::string("GPU work is not recorded: ") + failure.what());
  }
}

}  // namespace
}  // namespace waveprof::cuda

extern "C" WAVEPROF_EXPORT int InitializeInjection() {
  static std::atomic<bool> started{false};
  if (waveprof::agent::active() && !started.exchange(true)) waveprof::cuda::start();
  return 1;
}
