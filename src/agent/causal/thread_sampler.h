// Samples threads in their own signal handlers. Every other recording samples from the launcher,
// but an experiment must put the sampled thread to sleep, which only that thread can do.
//
// A perf event covers a thread's time in user mode at the rate asked for. Scheduler ticks cover its
// time in the kernel, and all of it where perf events are denied.
#pragma once

#include <span>

#include "binary/stacks/unwinder.h"

namespace waveprof::agent::causal {

// Runs in the sampled thread's signal handler, and may sleep.
using SampleObserver = void (*)(std::span<const binary::NativeFrame> frames, uint64_t cpu_ns);

// Takes the sample signal. The functions below are for the calling thread.
void prepare_sampling(SampleObserver observer);
void start_sampling_thread();
void stop_sampling_thread();
void restart_sampling_after_fork();

}  // namespace waveprof::agent::causal
