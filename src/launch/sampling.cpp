#include "launch/sampling.h"

#include <cmath>

#include "base/error.h"

namespace waveprof::launch {

void StackSampling::check() const {
  constexpr double kMaxSeconds = 1e9;
  for (const double hertz : {cpu_hz, wall_hz}) {
    if (hertz == 0 || (hertz >= kMinHz && hertz <= kMaxHz)) continue;
    fail_usage("a sampling rate must be 0, or from {} to {} Hz, not {}", kMinHz, kMaxHz, hertz);
  }
  for (const double seconds :
       {cpu.delay_seconds, wall.delay_seconds, overflow.delay_seconds, duration_seconds}) {
    if (!(seconds >= 0 && seconds <= kMaxSeconds)) fail_usage("{} s is not a usable time", seconds);
  }
}

uint64_t StackSampling::clock_period_ns() const {
  return period_ns(std::fmax(cpu_hz, wall_hz));
}

uint64_t period_ns(double hertz) {
  return hertz == 0 ? 0 : std::llround(1e9 / hertz);
}

}  // namespace waveprof::launch
