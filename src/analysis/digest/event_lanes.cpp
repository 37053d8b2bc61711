#include "analysis/digest/event_lanes.h"

#include <algorithm>
#include <array>
#include <bit>

namespace waveprof::analysis {
namespace {

constexpr size_t kMostSlices = 1'500'000;
constexpr size_t kMostSlicesWhileReading = 2'000'000;
constexpr size_t kManySlices = 1 << 18;
constexpr size_t kMostSpared = 500'000;
constexpr size_t kMostHostLanes = 20'000;
constexpr size_t kMostLanes = 24'000;
constexpr int kFinestBits = 8;

// Of those that start together, instants come first, as they take no room, and then the outer ones.
bool is_earlier(const Slice& a, const Slice& b) {
  if (a.start != b.start) return a.start < b.start;
  return b.end != b.start && (a.end == a.start || a.end > b.end);
}

}  // namespace

void EventLanes::add_lane(const LaneKey& key) {
  const bool is_on_host = key.kind != TrackKind::kStream;
  const bool fits = lanes_.size() < (is_on_host ? kMostHostLanes : kMostLanes);
  if (fits) lanes_.push_back({key});
  place_of_number_.push_back(fits ? lanes_.size() : 0);
}

void EventLanes::keep(EventLane& lane, const Slice& event) {
  // Doubling would clear and fill fresh pages several times over. Those never used cost nothing.
  if (lane.slices.size() == kManySlices) lane.slices.reserve(kMostSlicesWhileReading + 1);
  lane.slices.push_back(event);
  // The steps are not known yet. The latest events are the likeliest to be past the start-up.
  if (++slice_count_ > kMostSlicesWhileReading) compact(spared_.end);
}

// It judges by one event in many, which is near enough.
void EventLanes::narrow_spared_time(model::Time focus) {
  constexpr size_t kStride = 64;
  constexpr size_t kMostStarts = kMostSpared / kStride;
  std::vector<model::Time> starts;
  size_t next = 0;
  for (const EventLane& lane : lanes_) {
    for (; next < lane.slices.size(); next += kStride) {
      if (is_spared(lane.slices[next])) starts.push_back(lane.slices[next].start);
    }
    next -= lane.slices.size();
  }
  if (starts.size() <= kMostStarts) return;
  std::ranges::sort(starts);
  const size_t middle = std::ranges::lower_bound(starts, focus) - starts.begin();
  const size_t first =
      std::min(middle - std::min(middle, kMostStarts / 2), starts.size() - 1 - kMostStarts);
  spared_ = {starts[first], starts[first + kMostStarts]};
}

// At a finer resolution too few neighbours share an interval, so trying it would only waste a pass.
int EventLanes::finest_useful_bits() const {
  std::array<size_t, 65> neighbours{};  // by the finest resolution at which they share one
  for (const EventLane& lane : lanes_) {
    for (size_t i = 1; i < lane.slices.size(); ++i) {
      ++neighbours[std::bit_width(lane.slices[i - 1].start ^ lane.slices[i].start)];
    }
  }
  int bits = 0;
  for (size_t left = slice_count_; bits < 63; ++bits) {
    left -= neighbours[bits];
    if (left <= kMostSlices) break;
  }
  return std::max(bits, kFinestBits);
}

void EventLanes::compact(model::Time focus) {
  for (EventLane& lane : lanes_) {
    if (!std::ranges::is_sorted(lane.slices, is_earlier)) {
      std::ranges::stable_sort(lane.slices, is_earlier);
    }
  }
  if (slice_count_ > kMostSlices) narrow_spared_time(focus);
  while (slice_count_ > kMostSlices && resolution_bits_ < 63) {
    resolution_bits_ = resolution_bits_ < 0 ? finest_useful_bits() : resolution_bits_ + 1;
    slice_count_ = 0;
    for (auto& [key, slices] : lanes_) {
      size_t kept = 0;
      for (const Slice& slice : slices) {
        if (kept == 0 || !absorbs(slices[kept - 1], slice)) slices[kept++] = slice;
      }
      slices.resize(kept);
      slice_count_ += kept;
    }
  }
}

std::vector<EventLane> EventLanes::finish(model::Time focus, Timeline& timeline) {
  compact(focus);
  timeline.events = events_;
  timeline.omitted_events = omitted_events_;
  timeline.unmerged = spared_;
  if (resolution_bits_ >= 0) timeline.resolution_ns = uint64_t{1} << resolution_bits_;
  for (const EventLane& lane : lanes_) {
    for (const Slice& slice : lane.slices) {
      if (slice.events > 1) timeline.merged_events += slice.events;
    }
  }
  return std::move(lanes_);
}

}  // namespace waveprof::analysis
