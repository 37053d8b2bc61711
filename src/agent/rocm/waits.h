// Records what streams and the host wait for.
#pragma once

#include "agent/gpu/waits.h"
#include "agent/rocm/sdk_types.h"

namespace waveprof::rocm {

using agent::WaitCall;

WaitCall wait_call_of(const char* hip_function);
// At the call's exit. `stream` is the one among its arguments.
void record_wait(WaitCall kind, const sdk::CallbackRecord& record, model::StreamId stream);

}  // namespace waveprof::rocm
