// Tells a stall from the usual pauses of something that makes progress now and then.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "model/ids.h"

namespace waveprof::launch {

// What has once ended by itself may take as long again, so a stall must be twice the longest pause.
inline uint64_t patience_ns(uint64_t least_ns, uint64_t longest_pause_ns) {
  constexpr uint64_t kMostLearntNs = 600'000'000'000;
  return std::max(least_ns, std::min(2 * longest_pause_ns, kMostLearntNs));
}

class StallClock {
 public:
  StallClock(uint64_t least_ns, model::Time start) : least_ns_(least_ns), last_progress_(start) {}

  void saw_progress(model::Time now) {
    longest_pause_ns_ = std::max(longest_pause_ns_, pause_ns(now));
    last_progress_ = std::max(last_progress_, now);
  }

  // The time of the last progress, if that is unusually long ago.
  std::optional<model::Time> stalled_since(model::Time now) const {
    if (pause_ns(now) < patience_ns(least_ns_, longest_pause_ns_)) return std::nullopt;
    return last_progress_;
  }

 private:
  uint64_t pause_ns(model::Time now) const { return now - std::min(now, last_progress_); }

  uint64_t least_ns_;
  model::Time last_progress_;
  uint64_t longest_pause_ns_ = 0;
};

}  // namespace waveprof::launch
