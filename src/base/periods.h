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

// With no periods, every time counts.
inline bool in_periods(std::span<const Period> periods, uint64_t since_launch_ns) {
  for (const auto& [delay, length, repeats] : periods) {
    if (length == 0) return since_launch_ns >= delay;
    if (repeats == 0 || since_launch_ns / (delay + length) < repeats) {
      return since_launch_ns % (delay + length) >= delay;
    }
    since_launch_ns -= repeats * (delay + length);
  }
  return periods.empty();
}

}  // namespace waveprof
