#pragma once

#include <memory>

#include "launch/host/host_run.h"
#include "launch/host/sampler.h"

namespace waveprof::launch {

// Follows a process tree by the kernel's records: samples with their registers and the top of the
// stack, context switches, and the starts and ends of threads. An Error if perf events are denied.
std::unique_ptr<Sampler> make_perf_sampler(HostRun& run, uint32_t pid);

}  // namespace waveprof::launch
