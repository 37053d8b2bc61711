#pragma once

#include <cstdint>
#include <vector>

#include "capture/raw_layout.h"

namespace waveprof::capture {

// Turns ticks into nanoseconds along straight lines between clock pairs. The result never runs
// backwards, so spans keep their order and nesting.
class Timebase {
 public:
  explicit Timebase(std::vector<ClockPair> pairs);

  model::Time nanoseconds(uint64_t ticks) {
    if (ticks - current_.from.ticks >= current_.length) select(ticks);
    const auto elapsed = static_cast<int64_t>(ticks - current_.from.ticks);
    return current_.from.nanoseconds +
           static_cast<int64_t>(__int128{elapsed} * current_.rate >> kRateShift);
  }

 private:
  static constexpr int kRateShift = 48;

  struct Segment {
    ClockPair from{};
    uint64_t length = 0;
    int64_t rate = int64_t{1} << kRateShift;  // nanoseconds per tick
  };

  void select(uint64_t ticks);

  std::vector<Segment> segments_;
  Segment current_;
};

}  // namespace waveprof::capture
