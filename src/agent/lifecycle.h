// How the core's files call on each other as the process starts, forks and ends.
#pragma once

#include <span>

#include "agent/agent.h"

namespace waveprof::agent {

// Empty unless the process is being recorded.
std::span<Listener* const> listeners();

// What a thread gets from the one that creates it.
struct ThreadTraits {
  uint32_t ordinal;           // 0 for the main thread, then in order of creation
  bool blocks_sample_signal;  // as the program believes; see host/sample_signal.h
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

}  // namespace waveprof::agent
