#include "threadtrace/timeline.h"

#include <algorithm>

namespace waveprof::threadtrace {

std::vector<StateSpan> timeline_of(const Wave& wave) {
  std::vector<StateSpan> spans;
  int64_t now = wave.begin;
  const auto stay_until = [&](int64_t time, WaveState state) {
    const int32_t duration = cycles(std::min(time, wave.end) - now);
    if (duration == 0) return;
    now = std::min(time, wave.end);
    if (spans.empty() || spans.back().type != state) spans.push_back({state, 0});
    spans.back().duration = cycles(int64_t{spans.back().duration} + duration);
  };
  WaveState between = kIdleState;
  for (const Step& step : wave.steps) {
    stay_until(step.time - step.early_stall, between);
    between = kExecutingState;
    const bool is_immediate = step.category == Category::kImmediate;
    stay_until(is_immediate ? step.time : step.time + step.stall, kStalledState);
    if (is_immediate || step.category == Category::kMessage ||
        step.category == Category::kContext) {
      stay_until(step.end(), kWaitingState);
    }
  }
  stay_until(wave.end, between);
  return spans;
}

}  // namespace waveprof::threadtrace
