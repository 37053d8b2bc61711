// Records what streams, the host and a graph's nodes wait for.
#pragma once

#include <cupti_callbacks.h>

#include <string_view>

#include "agent/gpu/waits.h"

namespace waveprof::cuda {

using agent::WaitCall;

// Of a function of the driver, through which the runtime makes all its waits.
WaitCall wait_call_of(std::string_view name);

// Both are for the exit of a call that succeeded.
void record_wait(WaitCall kind, const CUpti_CallbackData& call);
void record_graph_edges(const CUpti_CallbackData& instantiation);

}  // namespace waveprof::cuda
