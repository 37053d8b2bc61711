#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/ids.h"

namespace waveprof::analysis {

struct Interval {
  model::Time start;
  model::Time end;
};

// Sorts them, and joins those that touch.
void merge_intervals(std::vector<Interval>& intervals);

// The length of the union of intervals that come roughly in order, in bounded memory. It is exact
// unless an interval comes after half a million later ones.
class BusyTime {
 public:
  void add(model::Time start, model::Time end) {
    first_ = std::min(first_, start);
    last_ = std::max(last_, end);
    late_ += start < retired_until_ ? 1 : 0;
    recent_.push_back({start, end});
    if (recent_.size() == 2 * kKept) retire_oldest();
  }

  uint64_t busy_ns();
  uint64_t window_ns() const { return last_ - std::min(first_, last_); }
  // How many came too late to be checked for overlap.
  uint64_t late() const { return late_; }

 private:
  static constexpr size_t kKept = 1 << 19;

  void retire_oldest();

  std::vector<Interval> recent_;
  uint64_t retired_ns_ = 0;
  model::Time retired_until_ = 0;
  model::Time first_ = ~model::Time{0};
  model::Time last_ = 0;
  uint64_t late_ = 0;
};

}  // namespace waveprof::analysis
