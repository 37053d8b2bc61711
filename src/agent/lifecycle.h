// How the core's files call on each other as the process starts, forks and ends.
#pragma once

#include <span>

#include "agent/agent.h"

namespace waveprof::agent {

// Empty unless the process is being recorded.
std::span<Listener* const> listeners();

// `flush` runs in _exit(), where listeners are not told. That may be in a signal handler.
WAVEPROF_EXPORT void set_exit_flusher(void (*flush)());

// What a thread gets from the one that creates it.
struct ThreadTraits {
  uint32_t ordinal;  // 0 for the main thread, then in order of creation
  // If the program believes that it blocks the sample signal: that one and those blocked with it.
  uint32_t blocked_with_sample_signal;
};
extern WAVEPROF_THREAD_LOCAL ThreadTraits thread_traits;

void prepare_thread_tracking();
void restart_thread_tracking_after_fork();
// Arranges for the calling thread's listeners and streams to be told when it ends.
void watch_thread_end();

void begin_collection();
void end_collection();
void restart_collection_after_fork();

void configure_ranges();
void pass_preload_to_ranks();

}  // namespace waveprof::agent
