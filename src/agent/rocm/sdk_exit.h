// A child that is forked from a process with a running GPU has neither the GPU's queues nor most of
// the SDK's threads. At exit() the SDK would wait for them for ever, so there its exit handlers are
// left out.
#pragma once

namespace waveprof::rocm {

// Call it before the SDK, which holds `address`, starts.
void guard_exit_of(const void* address);
// With PC sampling, the SDK reads the GPU's memory when HIP unloads code, as it does at exit. So
// then that is left out too. Call it once HIP is loaded.
void guard_unloading_of_code();
void skip_exit_of_sdk();

}  // namespace waveprof::rocm
