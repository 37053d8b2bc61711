#include "agent/cuda/session.h"

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <atomic>
#include <string>

#include "agent/agent.h"
#include "agent/cuda/activity.h"
#include "agent/cuda/api_calls.h"
#include "agent/cuda/blas.h"
#include "agent/cuda/call_gate.h"
#include "agent/cuda/correlation.h"
#include "agent/cuda/gpus_in_use.h"
#include "agent/cuda/graph_nodes.h"
#include "agent/cuda/launches.h"
#include "agent/cuda/libraries.h"
#include "agent/cuda/rivals.h"
#include "agent/gpu/driver_blocks.h"
#include "agent/held_threads.h"
#include "agent/operators/operators.h"
#include "base/variables.h"

namespace waveprof::cuda {
namespace {

std::atomic<bool> is_open = false;
CUpti_SubscriberHandle subscriber = nullptr;

void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    if (measures_kernels()) stop_measuring(resource.context);
    return agent::free_blocks_of(resource.context);
  }
  const auto* graph = static_cast<const CUpti_GraphData*>(resource.resourceDescriptor);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) return on_node_created(*graph);
  if (id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) return on_node_cloned(*graph);
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
  on_module_loaded({module.pCubin, module.cubinSize});
}

// CUPTI has shut itself down, and a call would start it again.
void on_fatal_error(const CUpti_StateData& state) {
  is_open = false;
  const char* message = state.notification.message;
  agent::count_loss("processes_with_gpu_work_missing");
  agent::warn(std::string("CUPTI gave up, so GPU work is missing from then on: ") +
              (message != nullptr ? message : "it does not say why"));
}

void on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_STATE) {
    return on_fatal_error(*static_cast<const CUpti_StateData*>(data));
  }
  if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  }
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (call.callbackSite == CUPTI_API_ENTER) enter_call();
  on_api_call(domain, id, call);
  if (call.callbackSite == CUPTI_API_EXIT) leave_call();
}

void subscribe() {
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
  watch_api_calls(subscriber);
  if (agent::number_setting(variable::kOperators, 0) != 0) {
    for (const CUpti_CallbackId id :
         {CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED}) {
      CUPTI_CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
    }
  }
  CUPTI_CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
             CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  if (!measures_kernels()) return;
  CUPTI_CALL(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
             CUPTI_CBID_RESOURCE_MODULE_LOADED);
}

// CUPTI frees memory that traced kernels write to, and two things then make one fault. One is a
// launch at that moment. The other is a graph that was launched after tracing was switched off, so
// that is left on.
bool shut_down_if_at_rest(const ClosedGate& gate) {
  // Without the launcher's help, the threads that are in use at least come to the gate.
  constexpr uint64_t kGatheringNs = 200'000'000;
  if (!gate.is_nobody_inside()) return false;
  flush_activity();
  if (has_unwritten_activity()) return false;
  const agent::HeldThreads threads;
  if (!threads.are_held() && gate.quiet_ns() < kGatheringNs) return false;
  if (!gate.is_nobody_inside() || has_unwritten_activity()) return false;
  CUPTI_CALL(cuptiFinalize);
  return true;
}

}  // namespace

void begin_session() {
  let_rivals_have_counters();
  forget_gpus_in_use();
  agent::forget_blocks();  // what was freed meanwhile is not known
  subscribe();
  start_activity();
  keep_rivals_from_cupti();
  is_open = true;
  agent::declare_buffered_records();
  watch_blas();
}

void watch_libraries() {
  waveprof_watch_operators();
  watch_blas();
}

void keep_session() {
  flush_activity();
  announce_gpus_once_settled();
}

bool has_session() {
  return is_open;
}

bool try_to_end_session() {
  constexpr uint64_t kPatienceNs = 2'000'000'000;
  CUPTI_CALL(cuptiEnableDomain, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
  const ClosedGate gate;
  const model::Time limit = agent::nanoseconds() + kPatienceNs;
  while (!shut_down_if_at_rest(gate)) {
    if (agent::nanoseconds() > limit) return false;
    usleep(500);
  }
  forget_calls();
  is_open = false;
  forget_activity();
  end_correlations();
  let_rivals_have_cupti();
  stop_watching_blas();
  agent::forget_graph_captures();
  return true;
}

}  // namespace waveprof::cuda
