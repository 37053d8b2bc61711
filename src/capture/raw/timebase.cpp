#include "capture/raw/timebase.h"

#include <algorithm>

namespace waveprof::capture {
namespace {

// Closer pairs would turn their own jitter into errors of rate.
constexpr uint64_t kShortestSegmentNs = 50'000'000;

std::vector<ClockPair> spread_out(const std::vector<ClockPair>& sorted) {
  std::vector<ClockPair> kept;
  for (const ClockPair& pair : sorted) {
    if (pair.ticks == 0) continue;
    if (!kept.empty() &&
        (pair.ticks <= kept.back().ticks || pair.nanoseconds <= kept.back().nanoseconds)) {
      continue;
    }
    const size_t count = kept.size();
    if (count >= 2 &&
        kept[count - 1].nanoseconds - kept[count - 2].nanoseconds < kShortestSegmentNs) {
      kept.pop_back();
    }
    kept.push_back(pair);
  }
  // The last segment is extrapolated from, so it must not be a short one either.
  const size_t count = kept.size();
  if (count >= 3 &&
      kept[count - 1].nanoseconds - kept[count - 2].nanoseconds < kShortestSegmentNs) {
    kept.erase(kept.end() - 2);
  }
  return kept;
}

}  // namespace

Timebase::Timebase(std::vector<ClockPair> pairs) {
  std::sort(pairs.begin(), pairs.end(),
            [](const ClockPair& a, const ClockPair& b) { return a.ticks < b.ticks; });
  pairs = spread_out(pairs);
  for (size_t i = 1; i < pairs.size(); ++i) {
    const uint64_t length = pairs[i].ticks - pairs[i - 1].ticks;
    const __int128 elapsed = pairs[i].nanoseconds - pairs[i - 1].nanoseconds;
    segments_.push_back(
        {pairs[i - 1], length, static_cast<int64_t>((elapsed << kRateShift) / length)});
  }
  if (segments_.empty()) segments_.push_back({.from = pairs.empty() ? ClockPair{} : pairs[0]});
  segments_.back().length = INT64_MAX;
}

void Timebase::select(uint64_t ticks) {
  const auto starts_by_then = [ticks](const Segment& segment) {
    return segment.from.ticks <= ticks;
  };
  current_ = *(std::partition_point(segments_.begin() + 1, segments_.end(), starts_by_then) - 1);
}

}  // namespace waveprof::capture
