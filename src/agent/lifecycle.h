// How the core's files call on each other as the process starts, forks and ends.
#pragma once

#include <span>

#include "agent/agent.h"

namespace waveprof::agent {

// Empty unless the process is being recorded.
std::span<Listener* const> listeners();

void prepare_thread_tracking();
// Arranges for the calling thread's listeners and streams to be told when it ends.
void watch_thread_end();

void begin_collection();
void end_collection();
void restart_collection_after_fork();

void configure_ranges();

}  // namespace waveprof::agent
