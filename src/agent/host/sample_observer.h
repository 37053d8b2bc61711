#pragma once

#include <span>

#include "agent/agent.h"

namespace waveprof::agent {

// Takes the CPU-time samples in place of the capture, in the sampled thread's signal handler. The
// frames are as in a capture::StackSample. It may sleep.
using SampleObserver = void (*)(std::span<const uint64_t> frames, uint64_t cpu_ns);
WAVEPROF_EXPORT void set_sample_observer(SampleObserver observer);

}  // namespace waveprof::agent
