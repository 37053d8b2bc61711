// Holds the events of a timeline in bounded memory while they stream past.
//
// When there are too many, short ones that start in the same small interval of a lane become one
// slice, and the interval is doubled until they fit. One stretch of time is spared, so that even a
// long run has some steps whose every event can be seen.
#pragma once

#include <algorithm>
#include <vector>

#include "analysis/digest/timeline.h"
#include "base/flat_index.h"

namespace waveprof::analysis {

// In the order in which a thread's tracks are shown.
enum class TrackKind : uint32_t {
  kStream,
  kRanges,
  kMarks,  // and ranges that need not nest. They go below the others
  kKokkos,
  kFunctions,
  kPython,
  kOperators,
  kApi,
  kSamples,
  kOffCpu,
};

struct LaneKey {
  uint32_t owner;  // a stream's device, or else a thread
  TrackKind kind;
  uint32_t number;  // a stream, or else a depth

  auto operator<=>(const LaneKey&) const = default;
};

struct EventLane {
  LaneKey key;
  std::vector<Slice> slices;  // they may overlap
};

class EventLanes {
 public:
  // What runs for every event is here, so that the event never has to leave the registers.
  [[gnu::always_inline]] void add(LaneKey key, Slice event) {
    if (event.start == 0 || event.end < event.start) return;
    ++events_;
    EventLane* lane = find_lane(key);
    if (lane == nullptr) {
      ++omitted_events_;
    } else if (lane->slices.empty() || !absorbs(lane->slices.back(), event)) {
      keep(*lane, event);
    }
  }

  // Gives each lane its slices in order, and fills in the timeline's counts. It spares the time
  // around `focus`, unless it had to choose one earlier.
  std::vector<EventLane> finish(model::Time focus, Timeline& timeline);

 private:
  struct HashOfKey {
    size_t operator()(const LaneKey& key) const {
      return (uint64_t{key.owner} << 32) + (uint64_t{key.number} << 4) + model::index_of(key.kind);
    }
  };

  static constexpr uint32_t kDeepest = 256;

  [[gnu::always_inline]] EventLane* find_lane(LaneKey key) {
    if (key.kind != TrackKind::kStream && key.number >= kDeepest) return nullptr;
    const auto [number, is_new] = numbers_.number(key);
    if (is_new) add_lane(key);
    const uint32_t place = place_of_number_[number];
    return place == 0 ? nullptr : &lanes_[place - 1];
  }

  bool is_spared(const Slice& slice) const {
    return slice.start >= spared_.start && slice.start < spared_.end;
  }

  bool stays_apart(const Slice& slice) const {
    return is_spared(slice) || (slice.events == 1 && slice.busy_ns() >> resolution_bits_ != 0);
  }

  [[gnu::always_inline]] bool absorbs(Slice& slice, Slice next) const {
    if (resolution_bits_ < 0 || (slice.start ^ next.start) >> resolution_bits_ != 0) return false;
    if (stays_apart(slice) || stays_apart(next)) return false;
    if (next.busy_ns() > slice.busy_ns()) slice.kind = next.kind;
    slice.correlation_or_busy_ns = slice.busy_ns() + next.busy_ns();
    slice.start = std::min(slice.start, next.start);
    slice.end = std::max(slice.end, next.end);
    slice.events += next.events;
    return true;
  }

  void add_lane(const LaneKey& key);
  void keep(EventLane& lane, const Slice& event);
  void narrow_spared_time(model::Time focus);
  int finest_useful_bits() const;
  void compact(model::Time focus);

  FlatIndex<LaneKey, HashOfKey> numbers_;
  std::vector<uint32_t> place_of_number_;  // among the lanes, from 1; 0 for one that is left out
  std::vector<EventLane> lanes_;
  size_t slice_count_ = 0;
  int resolution_bits_ = -1;  // nothing is merged yet
  Interval spared_{0, ~model::Time{0}};
  uint64_t events_ = 0;
  uint64_t omitted_events_ = 0;
};

}  // namespace waveprof::analysis
