#include "analysis/summary/busy_time.h"

#include <span>

namespace waveprof::analysis {
namespace {

uint64_t length_of(std::span<const Interval> intervals) {
  uint64_t length = 0;
  for (const Interval& interval : intervals) length += interval.end - interval.start;
  return length;
}

}  // namespace

void merge_intervals(std::vector<Interval>& intervals) {
  const auto starts_earlier = [](const Interval& a, const Interval& b) {
    return a.start < b.start;
  };
  if (!std::is_sorted(intervals.begin(), intervals.end(), starts_earlier)) {
    std::stable_sort(intervals.begin(), intervals.end(), starts_earlier);
  }
  size_t kept = 0;
  for (const Interval& interval : intervals) {
    if (kept > 0 && interval.start <= intervals[kept - 1].end) {
      intervals[kept - 1].end = std::max(intervals[kept - 1].end, interval.end);
    } else {
      intervals[kept++] = interval;
    }
  }
  intervals.resize(kept);
}

void BusyTime::retire_oldest() {
  merge_intervals(recent_);
  if (recent_.size() <= kKept) return;
  const size_t retired = recent_.size() - kKept;
  retired_ns_ += length_of({recent_.data(), retired});
  retired_until_ = std::max(retired_until_, recent_[retired - 1].end);
  recent_.erase(recent_.begin(), recent_.begin() + retired);
}

uint64_t BusyTime::busy_ns() {
  merge_intervals(recent_);
  return std::min(retired_ns_ + length_of(recent_), window_ns());
}

}  // namespace waveprof::analysis
