#include "analysis/digest/event_lanes.h"

#include <algorithm>

namespace waveprof::analysis {
namespace {

constexpr size_t kMostSlices = 1'500'000;
constexpr size_t kMostSlicesWhileReading = 2'000'000;
constexpr size_t kMostSpared = 500'000;
constexpr size_t kMostHostLanes = 20'000;
constexpr size_t kMostLanes = 24'000;
constexpr uint32_t kDeepest = 256;
constexpr int kFinestBits = 8;

// Of those that start together, instants come first, as they take no room, and then the outer ones.
bool is_earlier(const Slice& a, const Slice& b) {
  if (a.start != b.start) return a.start < b.start;
  return b.end != b.start && (a.end == a.start || a.end > b.end);
}

}  // namespace

EventLane* EventLanes::find_lane(const LaneKey& key) {
  const bool is_on_host = key.kind != TrackKind::kStream;
  if (is_on_host && key.number >= kDeepest) return nullptr;
  const auto [number, is_new] = numbers_.number(key);
  if (is_new) {
    const bool fits = lanes_.size() < (is_on_host ? kMostHostLanes : kMostLanes);
    if (fits) lanes_.push_back({key});
    place_of_number_.push_back(fits ? lanes_.size() : 0);
  }
  const uint32_t place = place_of_number_[number];
  return place == 0 ? nullptr : &lanes_[place - 1];
}

void EventLanes::add(const LaneKey& key, const Slice& event) {
  if (event.start == 0 || event.end < event.start) return;
  ++events_;
  EventLane* lane = find_lane(key);
  if (lane == nullptr) {
    ++omitted_events_;
    return;
  }
  if (!lane->slices.empty() && absorbs(lane->slices.back(), event)) return;
  lane->slices.push_back(event);
  // The steps are not known yet. The latest events are the likeliest to be past the start-up.
  if (++slice_count_ > kMostSlicesWhileReading) compact(spared_.end);
}

bool EventLanes::absorbs(Slice& slice, const Slice& next) const {
  if (resolution_bits_ < 0 || (slice.start ^ next.start) >> resolution_bits_ != 0) return false;
  const auto stays = [this](const Slice& each) {
    return is_spared(each) || (each.events == 1 && each.busy_ns() >> resolution_bits_ != 0);
  };
  if (stays(slice) || stays(next)) return false;
  if (next.busy_ns() > slice.busy_ns()) slice.kind = next.kind;
  slice.correlation_or_busy_ns = slice.busy_ns() + next.busy_ns();
  slice.start = std::min(slice.start, next.start);
  slice.end = std::max(slice.end, next.end);
  slice.events += next.events;
  return true;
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

void EventLanes::compact(model::Time focus) {
  for (EventLane& lane : lanes_) {
    if (!std::ranges::is_sorted(lane.slices, is_earlier)) {
      std::ranges::stable_sort(lane.slices, is_earlier);
    }
  }
  if (slice_count_ > kMostSlices) narrow_spared_time(focus);
  while (slice_count_ > kMostSlices && resolution_bits_ < 63) {
    resolution_bits_ = std::max(resolution_bits_ + 1, kFinestBits);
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
