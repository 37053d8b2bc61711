// Which thread has which sampler. Samplers of ended threads are used again, so a short thread
// maps nothing and starts with the unwinding rules that its forerunner learned.
#pragma once

#include <cstdint>

#include "agent/host/thread_sampler.h"

namespace waveprof::agent::host::pool {

// Starts sampling the thread unless that is done already. Null when out of memory.
ThreadSampler* start(const SamplingSettings& settings, uint32_t tid, uint32_t ordinal);
ThreadSampler* find(uint32_t tid);
bool is_sampling(uint32_t tid);

void release(uint32_t tid);
void release_ended_threads();
// The threads keep their samplers, whose stacks they may be using.
void stop_all();
// Only `kept`, which may be null, still has a thread; it is stopped.
void reset_after_fork(const ThreadSampler* kept, uint32_t tid);

}  // namespace waveprof::agent::host::pool
