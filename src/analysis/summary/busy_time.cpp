#include "analysis/summary/busy_time.h"

namespace waveprof::analysis {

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

uint64_t overlap(std::span<const Interval> intervals, Interval interval) {
  uint64_t covered = 0;
  for (auto each = std::ranges::upper_bound(intervals, interval.start, {}, &Interval::end);
       each != intervals.end() && each->start < interval.end; ++each) {
    covered += std::min(each->end, interval.end) - std::max(each->start, interval.start);
  }
  return covered;
}

std::vector<Interval> without(std::span<const Interval> intervals,
                              std::span<const Interval> holes) {
  std::vector<Interval> left;
  for (Interval rest : intervals) {
    for (auto hole = std::ranges::upper_bound(holes, rest.start, {}, &Interval::end);
         hole != holes.end() && hole->start < rest.end; ++hole) {
      if (hole->start > rest.start) left.push_back({rest.start, hole->start});
      rest.start = hole->end;
    }
    if (rest.start < rest.end) left.push_back(rest);
  }
  return left;
}

BusySplit BusySweep::split(uint64_t most_ns) const {
  const auto up_to = [&](Busy kind) { return std::min(covered_[model::index_of(kind)], most_ns); };
  return {up_to(Busy::kCompute), up_to(Busy::kCommunication) - up_to(Busy::kCompute),
          up_to(Busy::kCopy) - up_to(Busy::kCommunication)};
}

void BusyTime::retire_all_but(size_t count) {
  if (!std::exchange(is_sorted_, true)) std::ranges::stable_sort(recent_, {}, &Recent::start);
  const std::span<const Recent> retired(recent_.begin(), recent_.size() - count);
  if (retired.empty()) return;
  BusySweep sweep = retired_;  // a copy can stay in registers
  for (const Recent& each : retired) sweep.add(each.start, each.start + each.ns, each.kind);
  retired_ = sweep;
  retired_until_ = retired.back().start;
  recent_.erase_from(std::copy(recent_.end() - count, recent_.end(), recent_.begin()));
}

BusySplit BusyTime::split() {
  retire_all_but(0);
  return retired_.split(window().length());
}

}  // namespace waveprof::analysis
