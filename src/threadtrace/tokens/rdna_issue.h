// The timing of instructions on gfx10 and later. A token comes when an instruction issues, and its
// opcode gives the cycles to execute. A wave that was ready and got no issue slot has a token of
// its own, from which the stall is counted.
#pragma once

#include <algorithm>

#include "threadtrace/shader_engine.h"

namespace waveprof::threadtrace::rdna {

inline void leave_barrier(TracedWave& wave, int64_t time) {
  if (!wave.at_barrier) [[likely]] {
    return;
  }
  wave.at_barrier = false;
  wave.busy_until = time + 1;
  Step& barrier = wave.steps.back();
  barrier.duration = std::max(barrier.stall, cycles(time - barrier.time));
  barrier.category = Category::kMessage;
}

inline void issue(TracedWave& wave, Moment at, Category category, int32_t execution) {
  leave_barrier(wave, at.time);
  const int32_t stall = wave.ready_since < 0 ? 0 : cycles(at.time - wave.ready_since);
  wave.ready_since = -1;
  wave.earliest_stall = wave.busy_until;
  wave.busy_until = at.time;
  wave.add_step(at.time - stall, stall + execution, stall, at.offset, category);
}

// An immediate instruction has waited since the one before it.
inline void finish_immediate(TracedWave& wave, Moment at) {
  leave_barrier(wave, at.time);
  const int32_t stall = wave.steps.empty() ? 0 : cycles(at.time - wave.steps.back().end());
  wave.ready_since = -1;
  wave.busy_until = at.time + 1;
  wave.add_step(at.time - stall, stall + 1, stall, at.offset, Category::kImmediate);
}

inline void become_ready(TracedWave& wave, int64_t time) {
  leave_barrier(wave, time - 1);
  wave.ready_since = std::max(time, wave.busy_until);
}

// Before gfx12 the token comes a cycle late, and so can follow the issue that ended the stall.
inline void become_ready_late(TracedWave& wave, int64_t reported) {
  const int64_t time = reported - 1;
  if (wave.steps.empty() || wave.steps.back().time + wave.steps.back().stall != reported) {
    return become_ready(wave, time);
  }
  Step& step = wave.steps.back();
  if (step.category == Category::kImmediate || step.category == Category::kContext) return;
  const int32_t stall = wave.earliest_stall <= time ? 1 : 0;
  step.time = reported - stall;
  step.duration += stall - step.stall;
  step.stall = stall;
}

}  // namespace waveprof::threadtrace::rdna
