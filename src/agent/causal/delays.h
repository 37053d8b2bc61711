// A thread's share of an experiment's delays. All of this does nothing while `board` is null.
#pragma once

#include <cstdint>

#include "capture/causal_board.h"

namespace waveprof::agent::causal {

extern capture::CausalBoard* board;

// Sleeps until this thread has been delayed as much as the most delayed one.
void catch_up();
// The thread ran the selected code: all others are to be delayed by this much more.
void delay_others(uint64_t nanoseconds);
// The thread starts, or was woken by one that had caught up, so it owes nothing.
void waive_delays();
// The time on a clock that stands still while this thread is delayed.
uint64_t virtual_time();

}  // namespace waveprof::agent::causal
