#pragma once

#include <vector>

#include "threadtrace/walker.h"

namespace waveprof::threadtrace {

// A wave on the traced compute unit, while its tokens arrive.
struct TracedWave {
  enum class Phase : uint8_t {
    kEmpty,
    kRunning,
    kSaving,     // gfx9: told to save its context
    kSaved,      // gfx9
    kInHandler,  // its tokens are the trap handler's until that returns
    kEnded,      // RDNA: a jump's target may still follow the end
  };

  // What the stream says of the wave's position just before a step.
  struct Landmark {
    enum Kind : uint8_t { kAddress, kAwaitedAddress, kAwaitedResume, kLoss };
    size_t step = 0;
    Kind kind = kAddress;
    uint64_t address = 0;

    bool is_awaited() const { return kind == kAwaitedAddress || kind == kAwaitedResume; }
  };

  bool is_live() const { return phase != Phase::kEmpty && phase != Phase::kEnded; }

  // Built in place: copying a step that was just put together stalls the processor.
  void add_step(int64_t time, int32_t duration, int32_t stall, uint64_t offset, Category category) {
    steps.emplace_back(time, duration, stall, offset, kUnplaced, category);
  }
  // The last instruction jumps to an address that a later token gives.
  void await_jump() { landmarks.push_back({steps.size(), Landmark::kAwaitedAddress}); }
  void set_address(uint64_t address);
  void enter_handler(int64_t time, uint64_t offset, int32_t least_cycles);
  void leave_handler(int64_t time);
  void count_context_switch() { record.context_switches += record.context_switches < 255 ? 1 : 0; }

  Phase phase = Phase::kEmpty;
  // gfx9: instructions that have issued and whose category has not been reported yet.
  uint8_t unclassified = 0;
  // RDNA before gfx12: the last step is a barrier, which lasts until the wave is heard from again.
  bool at_barrier = false;
  int64_t ready_since = -1;  // when it was last refused an issue slot, or -1
  // RDNA: no stall starts before these, for the next instruction and for the last one.
  int64_t busy_until = 0;
  int64_t earliest_stall = 0;
  std::vector<Step> steps;  // not yet placed
  std::vector<Landmark> landmarks;
  Wave record;
  Trail trail;
};

}  // namespace waveprof::threadtrace
