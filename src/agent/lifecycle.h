// How the core's files call on each other as the process starts, forks and ends.
#pragma once

#include <sys/types.h>

#include <span>

#include "agent/agent.h"

namespace waveprof::agent {

// Empty unless the process is being recorded.
std::span<Listener* const> listeners();

// `flush` runs in _exit(), where listeners are not told. That may be in a signal handler.
WAVEPROF_EXPORT void set_exit_flusher(void (*flush)());

// As it was at the start or the last fork, so in a child of vfork it is the parent's.
pid_t own_pid();
// Whether the program has taken a step towards a seccomp filter.
bool is_confined();
// Whether it has one. Then records that need a system call are dropped, and counted.
bool has_seccomp_filter();

// A new thread gets this from the one that creates it. It is for causal/sample_signal.cpp: if the
// program believes that it blocks the sample signal, that one and those blocked with it.
WAVEPROF_EXPORT extern WAVEPROF_THREAD_LOCAL uint32_t blocked_with_sample_signal;

void prepare_thread_tracking();
void restart_thread_tracking_after_fork();
// Arranges for the calling thread's listeners and streams to be told when it ends.
void watch_thread_end();

// The time for which the launcher was to record has passed.
bool is_recording_over();
void begin_collection();
void end_collection();
void restart_collection_after_fork();
void forget_collection();  // in a forked child that is not recorded
// This process's say in whether the rest of the tree collects. Safe in a signal handler.
void cast_vote(bool for_collecting);
bool withdraw_vote();  // returns whether there was one

void configure_ranges();
void pass_preload_to_ranks();

}  // namespace waveprof::agent
