// The timing of instructions on gfx9.
//
// Every four cycles one SIMD reports what each of its waves did: stalled, issued, or finished an
// immediate instruction. What was issued follows in a token of its own once the unit has taken it,
// and the delay between the two, less the unit's fixed lag, is how long the issue took.
#pragma once

#include <algorithm>

#include "threadtrace/shader_engine.h"

namespace waveprof::threadtrace {

class CdnaIssue {
 public:
  static constexpr int32_t kRound = 4;  // cycles

  static void stall(TracedWave& wave, Moment at) { wave.ready_since = at.time; }
  static void issue(TracedWave& wave, Moment at);
  static void finish_immediate(TracedWave& wave, Moment at);
  void classify(TracedWave& wave, Moment at, unsigned opcode);

 private:
  enum Opcode : uint8_t { kSetPc = 7, kTrap = 29 };
  static constexpr uint8_t kNoOpcode = 0xfe;
  static constexpr uint8_t kMostUnclassified = 8;

  struct Kind {
    Category category = Category::kNone;
    uint8_t lag = 0;                // cycles from the issue to the token, before rounding
    uint8_t replay_of = kNoOpcode;  // the instruction ran again after a page fault
  };
  static const std::array<Kind, 32> kKinds;

  // Until a step is classified, its `stall` holds the time since the wave was last refused.
  static Step* oldest_unclassified(TracedWave& wave);
  static void end_by(Step& step, int64_t time) {
    if (time >= step.end()) return;
    step.duration = std::max(cycles(time - step.time), kRound);
    step.stall = std::min(step.stall, step.duration);
  }
  static void classify_rare(TracedWave& wave, Step& step, Moment at, unsigned opcode);

  // Which cycle of a round belongs to SIMD 0. The stream does not say, so the guess moves on
  // whenever it makes two instructions of a wave overlap.
  unsigned first_cycle_ = 3;
};

inline void CdnaIssue::issue(TracedWave& wave, Moment at) {
  const int32_t refused = wave.ready_since < 0 ? 0 : cycles(at.time - wave.ready_since);
  wave.ready_since = -1;
  wave.add_step(at.time, 0, refused, at.offset, Category::kNone);
  if (wave.unclassified < kMostUnclassified) ++wave.unclassified;
}

// An immediate instruction has waited since the one before it.
inline void CdnaIssue::finish_immediate(TracedWave& wave, Moment at) {
  int64_t begin = at.time;
  if (!wave.steps.empty() && wave.steps.back().category != Category::kNone) {
    end_by(wave.steps.back(), at.time);
    begin = std::min(begin, wave.steps.back().end());
  }
  const int32_t duration = cycles(at.time - begin) + kRound;
  wave.add_step(begin, duration, duration, at.offset, Category::kImmediate);
}

inline Step* CdnaIssue::oldest_unclassified(TracedWave& wave) {
  unsigned left = wave.unclassified;
  for (auto step = wave.steps.rbegin(); left > 0 && step != wave.steps.rend(); ++step) {
    if (step->category != Category::kNone || --left > 0) continue;
    --wave.unclassified;
    return &*step;
  }
  wave.unclassified = 0;
  return nullptr;
}

inline void CdnaIssue::classify(TracedWave& wave, Moment at, unsigned opcode) {
  if (wave.phase != TracedWave::Phase::kRunning) [[unlikely]] {
    if (wave.phase == TracedWave::Phase::kInHandler && opcode == kSetPc) {
      wave.leave_handler(at.time + kRound);
    }
    return;
  }
  Step* step = oldest_unclassified(wave);
  if (step == nullptr) return;

  int64_t previous_end = 0;
  if (step != wave.steps.data()) {
    const Step& before_newest = wave.steps.end()[-2];
    first_cycle_ += step->time < before_newest.end() ? 1 : 0;
    end_by(step[-1], step->time);
    previous_end = step[-1].end();
  }
  const Kind kind = kKinds[opcode];
  const unsigned lag =
      ((first_cycle_ + wave.record.slot.simd) % kRound + kind.lag) / kRound * kRound;
  const int64_t end = std::max(at.time - lag, step->time) + kRound;
  const int64_t issued = step->time;
  if (step->stall > 0) {
    step->time = std::max(issued - step->stall, previous_end);
    step->early_stall = static_cast<uint16_t>(step->time - (issued - step->stall));
  }
  step->stall = cycles(issued - step->time);
  step->duration = std::max(cycles(end - step->time), kRound);
  step->category = kind.category;
  step->opcode = opcode;
  if (kind.category == Category::kNone || opcode == kSetPc || opcode == kTrap) [[unlikely]] {
    classify_rare(wave, *step, at, opcode);
  }
}

}  // namespace waveprof::threadtrace
