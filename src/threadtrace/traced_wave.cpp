#include "threadtrace/traced_wave.h"

#include <algorithm>

namespace waveprof::threadtrace {

void TracedWave::set_address(uint64_t address) {
  if (phase != Phase::kRunning && phase != Phase::kEnded) return;
  auto oldest_awaited = landmarks.end();
  for (auto landmark = landmarks.end(); landmark != landmarks.begin();) {
    if (!(--landmark)->is_awaited()) break;
    oldest_awaited = landmark;
  }
  if (oldest_awaited != landmarks.end()) {
    *oldest_awaited = {oldest_awaited->step, Landmark::kAddress, address};
  } else if (!landmarks.empty() && landmarks.back().step == steps.size()) {
    landmarks.back() = {steps.size(), Landmark::kAddress, address};
  } else {
    landmarks.push_back({steps.size(), Landmark::kAddress, address});
  }
}

void TracedWave::enter_handler(int64_t time, uint64_t offset, int32_t least_cycles) {
  phase = Phase::kInHandler;
  if (!steps.empty() && steps.back().category == Category::kContext) return;
  steps.push_back({time, least_cycles, 0, offset, kUnplaced, Category::kContext});
}

// Addresses that were due while the handler ran have been ignored with its other tokens.
void TracedWave::leave_handler(int64_t time) {
  phase = Phase::kRunning;
  ready_since = -1;
  while (!landmarks.empty() && landmarks.back().is_awaited()) landmarks.pop_back();
  landmarks.push_back({steps.size(), Landmark::kAwaitedResume});
  if (!steps.empty() && steps.back().category == Category::kContext) {
    steps.back().duration = std::max(steps.back().duration, cycles(time - steps.back().time));
  }
}

}  // namespace waveprof::threadtrace
