// Replays a wave's memory counters, to tell which operations each wait was for.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <vector>

#include "threadtrace/instruction_set.h"

namespace waveprof::threadtrace {

class WaitTracker {
 public:
  // For a wait, calls `report(span<const InstructionId>)` for each counter that it brings down.
  template <class Report>
  void execute(InstructionId id, const MemoryEffect& effect, Report report) {
    if (effect.raises != 0) raise(id, effect);
    if (!effect.waits) return;
    for (size_t i = 0; i < counters_.size(); ++i) {
      auto& [operations, unordered] = counters_[i];
      const size_t limit = effect.limits[i];
      if (limit == MemoryEffect::kNoLimit || operations.size() <= limit) continue;
      // Any of them may be the ones that are still out.
      if (unordered && limit > 0) continue;
      report(std::span<const InstructionId>(operations).first(operations.size() - limit));
      operations.erase(operations.begin(), operations.end() - limit);
      unordered = false;
    }
  }

 private:
  // Far more than the hardware lets be in flight, so the oldest have long returned.
  static constexpr size_t kMostRemembered = 4096;

  struct InFlight {
    std::vector<InstructionId> operations;
    bool unordered = false;
  };

  void raise(InstructionId id, const MemoryEffect& effect) {
    for (unsigned mask = effect.raises; mask != 0; mask &= mask - 1) {
      auto& [operations, unordered] = counters_[std::countr_zero(mask)];
      if (operations.size() == kMostRemembered) {
        operations.erase(operations.begin(), operations.begin() + kMostRemembered / 2);
      }
      operations.push_back(id);
      unordered |= effect.returns_out_of_order;
    }
  }

  std::array<InFlight, kCounterCount> counters_;
};

}  // namespace waveprof::threadtrace
