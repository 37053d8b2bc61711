#include "agent/rocm/waits.h"

#include <string_view>

namespace waveprof::rocm {

// hipDeviceSynchronize does not name its GPU, so what it waited for is inferred from times.
WaitCall wait_call_of(const char* hip_function) {
  const std::string_view name = hip_function;
  if (name.starts_with("hipEventRecord")) return WaitCall::kRecordEvent;
  if (name == "hipEventDestroy") return WaitCall::kDestroyEvent;
  if (name.starts_with("hipStreamWaitEvent")) return WaitCall::kStreamForEvent;
  if (name == "hipEventSynchronize") return WaitCall::kHostForEvent;
  return name.starts_with("hipStreamSynchronize") ? WaitCall::kHostForStream : WaitCall::kNone;
}

void record_wait(WaitCall kind, const sdk::CallbackRecord& record, model::StreamId stream) {
  using Kind = model::Wait::Kind;
  const auto& call = *static_cast<const sdk::HipCallData*>(record.payload);
  const uint64_t correlation = record.correlation_id.internal;
  switch (kind) {
    case WaitCall::kRecordEvent:
      return agent::note_event(call.first, correlation, stream);
    case WaitCall::kDestroyEvent:
      return agent::forget_event(call.first);
    case WaitCall::kStreamForEvent:
      return agent::emit_wait(
          {.correlation = correlation, .kind = Kind::kStreamForEvent, .stream = stream},
          call.second);
    case WaitCall::kHostForEvent:
      return agent::emit_wait({.correlation = correlation, .kind = Kind::kHostForEvent},
                              call.first);
    case WaitCall::kHostForStream:
      return agent::emit_wait(
          {.correlation = correlation, .kind = Kind::kHostForStream, .stream = stream});
    default:
      return;
  }
}

}  // namespace waveprof::rocm
