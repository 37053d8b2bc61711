#include "agent/cuda/api_calls.h"

#include <cupti.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "agent/agent.h"
#include "agent/cuda/blas.h"
#include "agent/cuda/correlation.h"
#include "agent/cuda/driver_memory.h"
#include "agent/cuda/gpus_in_use.h"
#include "agent/cuda/graph_nodes.h"
#include "agent/cuda/launches.h"
#include "agent/cuda/libraries.h"
#include "agent/cuda/migration.h"
#include "agent/cuda/waits.h"
#include "agent/gpu/own_time.h"
#include "agent/operators/operators.h"
#include "agent/sampled_gpus.h"
#include "agent/visiting.h"
#include "base/variables.h"
#include "model/shared_names.h"

namespace waveprof::cuda {
namespace {

// Callback ids are looked up by name, so calls newer than this build's headers are seen too.
constexpr CUpti_CallbackId kMaxCallbackId = 2048;

using OwnTime = agent::OwnTime<model::kOwnTimeInCudaCalls>;

enum class Role : uint8_t {
  kOther,
  kTrivial,  // a query that frameworks make several times for each launch
  kWork,     // it makes a kernel, a copy or an allocation
  kWait,     // for work, or it records an event to wait for
  kCapture,
  kInstantiate,
  kResume,
  kPause,
};

struct Function {
  std::string_view name;
  std::atomic<model::StringId> name_id;
  Role role;
  bool shown;
  bool launches_kernel;
  bool announces_gpu;
  bool allocates;
  bool allocates_managed;
  LaunchKind launch;
  WaitCall wait;
  MemoryCall memory;
};

Function runtime_functions[kMaxCallbackId];
Function driver_functions[kMaxCallbackId];
bool shows_nested_driver_calls = false;

// Not WAVEPROF_THREAD_LOCAL: this library comes by dlopen, when static TLS may have run out.
thread_local uint32_t runtime_correlation = 0;
thread_local uint32_t own_call_depth = 0;

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [text](std::string_view start) { return text.starts_with(start); });
}

// "cudaMemcpy_ptds_v7000" is cudaMemcpy in the program's source.
std::string_view source_name(std::string_view name) {
  return name.substr(0, std::min(name.find("_v"), name.find("_pt")));
}

Role role_of(std::string_view name) {
  if (name == "cuProfilerStart") return Role::kResume;
  if (name == "cuProfilerStop") return Role::kPause;
  if (name.starts_with("__")) return Role::kTrivial;
  name.remove_prefix(std::min<size_t>(name.starts_with("cuda") ? 4 : 2, name.size()));
  if (name.ends_with("Synchronize") || starts_with_any(name, {"EventRecord", "StreamWaitEvent"})) {
    return Role::kWait;
  }
  if (starts_with_any(name, {"StreamBeginCapture", "StreamEndCapture"})) return Role::kCapture;
  if (name.starts_with("GraphInstantiate")) return Role::kInstantiate;
  if (starts_with_any(name, {"Launch", "GraphLaunch", "Memcpy", "Memset", "Malloc", "Free",
                             "HostAlloc", "HostRegister", "HostUnregister", "MemAlloc", "MemFree",
                             "MemHostAlloc", "MemHostRegister", "MemHostUnregister", "MemCreate",
                             "MemRelease", "MemMap", "MemUnmap"})) {
    return Role::kWork;
  }
  const bool trivial =
      name == "GetDevice" ||
      starts_with_any(name, {"GetDeviceCount", "GetLastError", "PeekAtLastError",
                             "DeviceGetAttribute", "StreamIsCapturing", "StreamGetCaptureInfo"});
  return trivial ? Role::kTrivial : Role::kOther;
}

// Libraries such as Triton and cuBLAS launch through the driver, so its calls that make work or
// wait for it are shown along with the runtime's.
bool is_shown(CUpti_CallbackDomain domain, Role role) {
  const bool runtime = agent::number_setting(variable::kRuntimeApi, 1) != 0;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    return shows_nested_driver_calls || (runtime && (role == Role::kWork || role == Role::kWait));
  }
  return runtime && (role != Role::kTrivial || shows_nested_driver_calls);
}

// The runtime makes all its work through the driver, so the driver's calls alone tie it to threads.
bool is_needed(CUpti_CallbackDomain domain, Role role) {
  return domain == CUPTI_CB_DOMAIN_DRIVER_API && role != Role::kOther && role != Role::kTrivial &&
         role != Role::kWait;
}

void watch_domain(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain,
                  Function* functions) {
  // A wait is tied to its call, so it is of no use without that.
  const bool records_waits = is_shown(domain, Role::kWait);
  for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
    const char* name = nullptr;
    if (CUPTI_TRY(cuptiGetCallbackName, domain, id, &name) != CUPTI_SUCCESS) continue;
    if (name == nullptr) continue;
    Function& function = functions[id];
    function.name = source_name(name);
    function.role = role_of(function.name);
    function.shown = is_shown(domain, function.role);
    function.launch = launch_kind_of(function.name);
    function.launches_kernel = function.name.find("Launch") != std::string_view::npos &&
                               function.name.find("Kernel") != std::string_view::npos;
    // A wait after the first copy or fill would pass for the program's own idle time.
    function.announces_gpu = function.launches_kernel || function.name == "cuGraphLaunch" ||
                             (function.role == Role::kWork && agent::waits_for_sampler());
    // Memory of a stream's pool comes without the driver's locks.
    function.allocates =
        starts_with_any(function.name, {"cuMemAlloc", "cuMemCreate", "cuMemHost"}) &&
        !function.name.ends_with("Async");
    function.allocates_managed = function.name == "cuMemAllocManaged";
    function.memory = memory_call_of(function.name);
    function.wait = records_waits ? wait_call_of(function.name) : WaitCall::kNone;
    if (function.shown || function.wait != WaitCall::kNone || is_needed(domain, function.role)) {
      CUPTI_TRY(cuptiEnableCallback, 1, subscriber, domain, id);
    }
  }
}

model::StringId name_id_of(Function& function) {
  model::StringId id = function.name_id.load(std::memory_order_relaxed);
  if (!model::is_set(id)) function.name_id = id = agent::intern(function.name);
  return id;
}

void tell_of_work(const Function& function, const CUpti_CallbackData& call) {
  const char* kernel = function.launches_kernel ? call.symbolName : nullptr;
  before_work(kernel);
  agent::enter_launch(kernel);
}

bool has_succeeded(const CUpti_CallbackData& call) {
  return *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
}

// A capture that fails is over too, so its end counts whatever it returns.
void follow_capture(const Function& function, const CUpti_CallbackData& call) {
  if (function.launch == LaunchKind::kBeginCapture && has_succeeded(call))
    agent::count_graph_captures(1);
  if (function.launch == LaunchKind::kEndCapture && agent::is_capturing_graph()) {
    agent::count_graph_captures(-1);
  }
}

// CUPTI has no records of what a kernel launches from such a graph.
void count_device_graph(const Function& function, const void* params) {
  if (function.name == "cuGraphInstantiate") return;
  const uint64_t flags = function.name.ends_with("Flags")
                             ? static_cast<const cuGraphInstantiateWithFlags_params*>(params)->flags
                             : static_cast<const cuGraphInstantiateWithParams_params*>(params)
                                   ->instantiateParams->flags;
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) {
    agent::count_loss(model::kUnseenGraphs);
  }
}

// A visit ends with a pause, and then would not see the call that resumes.
void obey(Role role) {
  if (agent::is_visiting()) return;
  role == Role::kResume ? agent::resume_collection() : agent::pause_collection();
}

// A driver call inside a runtime call shares its correlation id, which must name only one span.
void time_call(Function& function, bool in_driver, const CUpti_CallbackData& call) {
  if (!in_driver) runtime_correlation = call.correlationId;
  const bool nested = in_driver && call.correlationId == runtime_correlation;
  if (nested && !shows_nested_driver_calls) return;

  uint64_t& start = *call.correlationData;
  const bool is_work = function.role == Role::kWork && !nested;
  if (call.callbackSite == CUPTI_API_ENTER) {
    const bool is_wanted = agent::collecting() || (is_work && agent::is_capturing_graph());
    if (is_wanted && is_work) tell_of_work(function, call);
    start = is_wanted ? agent::ticks() : 0;
    return;
  }
  if (start == 0 || (!function.shown && function.role != Role::kWork)) return;
  const uint64_t node = is_work && agent::is_capturing_graph() ? take_new_node() : 0;
  const uint64_t correlation = wide_correlation(call.correlationId);
  const bool is_shown = function.shown && (node == 0 || agent::collecting());
  agent::emit(
      model::Span{.start = start,
                  .end = agent::ticks(),
                  .correlation = nested ? 0 : correlation,
                  .parent_correlation = nested ? correlation : 0,
                  .value = node,
                  .name = name_id_of(function),
                  .domain = in_driver ? model::Domain::kCudaDriver : model::Domain::kCudaRuntime,
                  .flags = is_shown ? 0 : model::Span::kLaunchOnly},
      agent::Clock::kTicks);
  if (!is_work) return;
  after_work();
  if (function.launches_kernel) agent::leave_launch();
}

}  // namespace

void watch_api_calls(CUpti_SubscriberHandle subscriber) {
  shows_nested_driver_calls = agent::number_setting(variable::kDriverApi, 0) != 0;
  watch_domain(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API, runtime_functions);
  watch_domain(subscriber, CUPTI_CB_DOMAIN_DRIVER_API, driver_functions);
}

void on_api_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  if (OwnCalls::in_progress() || id >= kMaxCallbackId) return;
  const OwnTime own_time;
  const bool in_driver = domain == CUPTI_CB_DOMAIN_DRIVER_API;
  Function& function = (in_driver ? driver_functions : runtime_functions)[id];
  const bool entering = call.callbackSite == CUPTI_API_ENTER;
  const bool measured = function.launch != LaunchKind::kNone && measures_kernels();

  if (entering && in_driver && function.announces_gpu) on_work_in(call.context);
  if (function.allocates) on_setting_up();
  if (entering && measured) before_launch(function.launch, call);
  if (entering && function.allocates_managed) on_managed_allocation();
  time_call(function, in_driver, call);
  if (function.memory != MemoryCall::kNone) follow_memory(function.memory, call);
  if (entering) return;
  if (measured) after_launch(function.launch, call);
  learn_kernel(function.launch, call);
  if (in_driver && function.role == Role::kCapture) follow_capture(function, call);
  if (in_driver && function.role == Role::kInstantiate && has_succeeded(call)) {
    count_device_graph(function, call.functionParams);
    record_graph_edges(call);
  }
  if (function.wait != WaitCall::kNone && has_succeeded(call)) record_wait(function.wait, call);
  if (function.role == Role::kResume || function.role == Role::kPause) obey(function.role);
}

OwnCalls::OwnCalls() {
  ++own_call_depth;
}

OwnCalls::~OwnCalls() {
  --own_call_depth;
}

bool OwnCalls::in_progress() {
  return own_call_depth > 0;
}

}  // namespace waveprof::cuda
