// Records what streams and the host wait for.
#pragma once

#include "agent/rocm/sdk_types.h"
#include "model/ids.h"

namespace waveprof::rocm {

enum class WaitCall : uint8_t {
  kUnknown,  // as IdCache needs it
  kNone,
  kRecordEvent,
  kDestroyEvent,
  kStreamForEvent,
  kHostForEvent,
  kHostForStream,
};

WaitCall wait_call_of(const char* hip_function);
// At the call's exit. `stream` is the one among its arguments.
void record_wait(WaitCall kind, const sdk::CallbackRecord& record, model::StreamId stream);

}  // namespace waveprof::rocm
