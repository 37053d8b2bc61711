#pragma once

#include <cstdint>
#include <span>

namespace waveprof {

// Collection is on for `length_ns` (0: to the end) after each `delay_ns`, `repeats` times (0: for
// ever). Periods follow each other, from the launch.
struct Period {
  uint64_t delay_ns = 0;
  uint64_t length_ns = 0;
  uint64_t repeats = 1;
};

struct PeriodPhase {
  bool collecting;
  uint64_t until_ns;  // since the launch; the largest number for ever
};

// With no periods, every time counts.
inline PeriodPhase phase_in(std::span<const Period> periods, uint64_t since_launch_ns) {
  uint64_t start = 0;
  for (const auto& [delay, length, repeats] : periods) {
    const uint64_t round = length == 0 ? 0 : (since_launch_ns - start) / (delay + length);
    if (repeats == 0 || round < repeats) {
      const uint64_t opens = start + round * (delay + length) + delay;
      if (since_launch_ns < opens) return {false, opens};
      return {true, length == 0 ? UINT64_MAX : opens + length};
    }
    start += repeats * (delay + length);
  }
  return {periods.empty(), UINT64_MAX};
}

inline bool in_periods(std::span<const Period> periods, uint64_t since_launch_ns) {
  return phase_in(periods, since_launch_ns).collecting;
}

}  // namespace waveprof
