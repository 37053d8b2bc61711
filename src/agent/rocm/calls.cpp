#include "agent/rocm/calls.h"

#include <algorithm>

#include "agent/gpu/waits.h"
#include "agent/operators/operators.h"
#include "agent/ranges.h"
#include "agent/rocm/contexts.h"
#include "agent/rocm/graphs.h"
#include "agent/rocm/hip_calls.h"
#include "agent/rocm/hip_library.h"
#include "agent/rocm/id_cache.h"
#include "agent/rocm/memory.h"
#include "agent/rocm/streams.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

using model::Domain;
using enum Role;

struct TracedApi {
  sdk::Kind kind;
  Domain domain;
  const char* setting;
  const char* default_setting;  // decides when `setting` is not given; null for off
};

using variable::kDriverApi;
using variable::kRuntimeApi;
constexpr TracedApi kOtherApis[] = {
    {sdk::Kind::kHipCompiler, Domain::kHipCompiler, variable::kHipCompilerApi, nullptr},
    {sdk::Kind::kHsaCore, Domain::kHsaCore, variable::kHsaCoreApi, kDriverApi},
    {sdk::Kind::kHsaAmd, Domain::kHsaAmd, variable::kHsaAmdApi, kDriverApi},
    {sdk::Kind::kHsaImage, Domain::kHsaImage, variable::kHsaImageApi, kDriverApi},
    {sdk::Kind::kHsaFinalizer, Domain::kHsaFinalizer, variable::kHsaFinalizerApi, kDriverApi},
    {sdk::Kind::kRccl, Domain::kRccl, variable::kRcclApi, kRuntimeApi},
    {sdk::Kind::kRocDecode, Domain::kRocDecode, variable::kRocDecodeApi, nullptr},
    {sdk::Kind::kRocJpeg, Domain::kRocJpeg, variable::kRocJpegApi, nullptr},
};

struct HipCall {
  Role role = kOther;
  int stream_offset = -1;
  bool has_thread_stream = false;  // in place of the default one
};

constexpr int32_t kOperationsPerKind = 4096;
// By the SDK's number of each. These are set before any call is traced.
constinit HipCall hip_calls[kOperationsPerKind];
constinit bool shows_hip = false;
constinit bool records_operators = false;

struct Caller {
  Issuer issuer;
  uint64_t stream;       // its number
  uint64_t last_launch;  // the correlation id of the latest span that note_issue() wrote
  uint32_t shown_calls;  // that are open
};
// Not WAVEPROF_THREAD_LOCAL: the SDK loads this library late, when the room for that may be gone.
__thread Caller caller;

IdCache<model::StringId> call_names;

const char* text_of_call(sdk::Kind kind, int32_t operation) {
  const char* name = nullptr;
  const sdk::Status status =
      api.query_callback_tracing_kind_operation_name(kind, operation, &name, nullptr);
  return status == sdk::Status::kSuccess && name != nullptr ? name : "unknown call";
}

model::Span span_of(const sdk::CallbackRecord& record, Domain domain, uint64_t start) {
  const uint64_t end = agent::ticks();
  const model::StringId name =
      call_names.get(static_cast<uint64_t>(record.kind) * kOperationsPerKind + record.operation,
                     [&] { return agent::intern(text_of_call(record.kind, record.operation)); });
  return {.start = start,
          .end = end,
          .correlation = record.correlation_id.internal,
          .parent_correlation = record.correlation_id.ancestor,
          .name = name,
          .domain = domain};
}

void emit_span(const model::Span& span) {
  emit_start(span, offsetof(model::Span, site), agent::Clock::kTicks);
}

void on_other_call(sdk::CallbackRecord record, uint64_t* start, void* data) {
  if (is_own_hip_call()) return;
  if (record.phase == sdk::Phase::kEnter) {
    ++caller.shown_calls;
    *start = agent::ticks();
    return;
  }
  --caller.shown_calls;
  emit_span(span_of(record, static_cast<const TracedApi*>(data)->domain, *start));
}

HipCall describe_hip_call(std::string_view name) {
  const bool has_thread_stream = name.ends_with("_spt");
  if (has_thread_stream) name.remove_suffix(4);
#define WAVEPROF_MATCH(function, role, offset) \
  if (name == #function) return {role, offset, has_thread_stream};
#define WAVEPROF_MATCH_OTHER(function, role) WAVEPROF_MATCH(function, role, -1)
  WAVEPROF_HIP_STREAM_CALLS(WAVEPROF_MATCH)
  WAVEPROF_HIP_OTHER_CALLS(WAVEPROF_MATCH_OTHER)
#undef WAVEPROF_MATCH_OTHER
#undef WAVEPROF_MATCH
  const bool moves_bytes = name.starts_with("hipMemcpy") || name.starts_with("hipMemset");
  const bool uses_default_stream = moves_bytes && name.find("Async") == name.npos;
  return {uses_default_stream ? kOnStream : kOther, -1, has_thread_stream};
}

bool follows_state(Role role) {
  return role >= kCreateStream;
}

bool makes_node(Role role) {
  return role >= kLaunch && role <= kFill;
}

bool has_configuration(Role role) {
  return role == kLaunchWithConfiguration || role == kLaunchModuleWithConfiguration;
}

const void* stream_of(const HipCall& call, HipArguments arguments) {
  if (call.stream_offset >= 0) return arguments.at(call.stream_offset);
  if (!has_configuration(call.role) || arguments.first() == nullptr) return nullptr;
  return word_at(arguments.first(), kStreamInConfiguration);
}

uint64_t stream_number_of(const HipCall& call, HipArguments arguments) {
  const void* stream = stream_of(call, arguments);
  return stream == nullptr && call.has_thread_stream ? number_of_thread_stream()
                                                     : number_of_stream(stream);
}

const char* kernel_of(const HipCall& call, HipArguments arguments) {
  const void* function = has_configuration(call.role) ? arguments.second() : arguments.first();
  return call.role == kLaunch || call.role == kLaunchWithConfiguration
             ? name_of_host_function(function, stream_of(call, arguments))
             : name_of_module_function(function);
}

// Triton launches its kernels so, from Python and with no operator around.
bool may_be_operator(Role role) {
  return records_operators && (role == kLaunchModule || role == kLaunchModuleWithConfiguration);
}

uint64_t capture_node(const HipCall& call, HipArguments arguments, uint64_t stream) {
  if (!makes_node(call.role) || !is_captured(stream)) return 0;
  if (call.role == kCopy) return add_node(stream, Work::kCopy);
  if (call.role == kFill) return add_node(stream, Work::kFill);
  return add_node(stream, work_of_kernel(or_empty(kernel_of(call, arguments))));
}

// hipDeviceSynchronize does not name its GPU, so what it waited for is inferred from times.
void record_wait(Role role, HipArguments arguments, uint64_t correlation, const Caller& self) {
  using Kind = model::Wait::Kind;
  if (role == kRecordEvent && capture_event(self.stream, arguments.first())) return;
  if (role == kStreamForEvent && capture_wait(self.stream, arguments.second())) return;
  if (!shows_hip || !agent::collecting()) return;
  const model::StreamId stream = self.issuer.stream;
  switch (role) {
    case kRecordEvent:
      return agent::note_event(arguments.first(), correlation, stream);
    case kDestroyEvent:
      return agent::forget_event(arguments.first());
    case kStreamForEvent:
      return agent::emit_wait(
          {.correlation = correlation, .kind = Kind::kStreamForEvent, .stream = stream},
          arguments.second());
    case kHostForEvent:
      return agent::emit_wait({.correlation = correlation, .kind = Kind::kHostForEvent},
                              arguments.first());
    case kHostForStream:
      return agent::emit_wait(
          {.correlation = correlation, .kind = Kind::kHostForStream, .stream = stream});
    default:
      return;
  }
}

void enter_hip_call(const HipCall& call, HipArguments arguments, Caller& self) {
  self.stream = stream_number_of(call, arguments);
  self.issuer = {stream_numbered(self.stream), call.role == kLaunchGraph};
  if (call.role == kLaunchGraph) begin_graph_launch(arguments.first());
  if (may_be_operator(call.role)) agent::enter_launch(kernel_of(call, arguments));
}

void leave_hip_call(const HipCall& call, const sdk::CallbackRecord& record, Caller& self) {
  if (call.role == kLaunchGraph) end_graph_launch();
  if (may_be_operator(call.role)) agent::leave_launch();
  if (call.role >= kRecordEvent) {
    record_wait(call.role, HipArguments(record), record.correlation_id.internal, self);
  }
  self.issuer = {};
}

// This also runs during a pause while a graph is captured, as its work may be recorded later.
void on_hip_call(sdk::CallbackRecord record, uint64_t* start, void* /*data*/) {
  if (is_own_hip_call()) return;
  const HipCall& call = hip_calls[record.operation % kOperationsPerKind];
  const bool goes_to_stream = call.role != kOther && !follows_state(call.role);
  Caller& self = caller;
  if (record.phase == sdk::Phase::kEnter) {
    if (goes_to_stream) enter_hip_call(call, HipArguments(record), self);
    self.shown_calls += shows_hip ? 1 : 0;
    *start = agent::ticks();
    return;
  }
  self.shown_calls -= shows_hip ? 1 : 0;
  model::Span span = span_of(record, Domain::kHipRuntime, *start);
  bool is_shown = shows_hip;
  if (is_any_stream_captured()) [[unlikely]] {
    span.value = capture_node(call, HipArguments(record), self.stream);
    is_shown &= agent::collecting();
  }
  span.flags = is_shown ? 0 : model::Span::kLaunchOnly;
  if (is_shown || span.value != 0) emit_span(span);
  if (goes_to_stream) leave_hip_call(call, record, self);
}

void on_change_of_state(sdk::CallbackRecord record, uint64_t* /*call_data*/, void* /*data*/) {
  const HipCall& call = hip_calls[record.operation % kOperationsPerKind];
  const HipArguments arguments(record);
  // What is destroyed goes at the entry, since by the exit another thread may have its address.
  if (record.phase == sdk::Phase::kEnter) {
    if (call.role == kDestroyStream) forget_stream(arguments.first());
    if (call.role == kDestroyGraph) forget_graph(arguments.first());
    if (call.role == kAllocate) begin_hip_allocation();
    return;
  }
  switch (call.role) {
    case kCreateStream:
      return note_new_stream(result_at(arguments.first()));
    case kBeginCapture:
      begin_capture(stream_number_of(call, arguments));
      return update_contexts();
    case kEndCapture:
      end_capture(stream_number_of(call, arguments), result_at(arguments.second()));
      return update_contexts();
    case kInstantiateGraph:
    case kCloneGraph:
      return note_copy_of_graph(result_at(arguments.first()), arguments.second());
    case kUpdateGraph:
      return note_copy_of_graph(arguments.first(), arguments.second());
    case kAllocate:
      return end_hip_allocation(reinterpret_cast<uintptr_t>(arguments.second()));
    case kAllocateManaged:
      return note_managed_allocation();
    default:
      return;
  }
}

void set_up_hip_calls() {
  const auto describe = [](sdk::Kind kind, int32_t operation, void* /*data*/) {
    if (operation < 0 || operation >= kOperationsPerKind) return 0;
    hip_calls[operation] = describe_hip_call(text_of_call(kind, operation));
    return 0;
  };
  check(api.iterate_callback_tracing_kind_operations(sdk::Kind::kHipRuntime, describe, nullptr),
        "follow HIP's streams and graphs");
  std::vector<int32_t> of_state;
  std::vector<int32_t> of_work;
  for (int32_t operation = 0; operation < kOperationsPerKind; ++operation) {
    const Role role = hip_calls[operation].role;
    if (role != kOther) (follows_state(role) ? of_state : of_work).push_back(operation);
  }
  if (!of_state.empty()) {
    trace(create_context(Runs::kAlways), sdk::Kind::kHipRuntime, on_change_of_state, of_state);
  }
  if (shows_hip) of_work.clear();
  trace(create_context(Runs::kWhileCollectingOrCapturing), sdk::Kind::kHipRuntime, on_hip_call,
        of_work);
  agent::hip_stream_numbering = number_of_stream;
}

}  // namespace

void set_up_calls(bool has_work) {
  shows_hip = is_on(kRuntimeApi);
  records_operators = is_on(variable::kOperators);
  if (shows_hip || has_work) set_up_hip_calls();
  const sdk::Handle context = create_context(Runs::kWhileCollecting);
  for (const TracedApi& traced : kOtherApis) {
    if (!is_on(traced.setting, traced.default_setting)) continue;
    trace(context, traced.kind, on_other_call, {}, const_cast<TracedApi*>(&traced));
  }
}

Issuer note_issue(const sdk::CallbackRecord& work) {
  Caller& self = caller;
  const uint64_t correlation = work.correlation_id.internal;
  if (self.shown_calls == 0 && self.last_launch != correlation) {
    self.last_launch = correlation;
    const uint64_t now = agent::ticks();
    emit_span({.start = now,
               .end = now,
               .correlation = correlation,
               .domain = Domain::kHipRuntime,
               .flags = model::Span::kLaunchOnly});
  }
  return self.issuer;
}

}  // namespace waveprof::rocm
