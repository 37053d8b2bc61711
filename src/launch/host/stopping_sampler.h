#pragma once

#include <memory>

#include "launch/host/host_run.h"
#include "launch/host/sampler.h"

namespace waveprof::launch {

// For where perf events are denied. It finds the running threads in /proc, and stops each by ptrace
// for as long as its stack takes to read. In between, the program is not traced.
std::unique_ptr<Sampler> make_stopping_sampler(HostRun& run, uint32_t pid);

}  // namespace waveprof::launch
