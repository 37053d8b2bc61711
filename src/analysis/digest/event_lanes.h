// Holds the events of a timeline in bounded memory while they stream past.
//
// When there are too many, short ones that start in the same small interval of a lane become one
// slice, and the interval is doubled until they fit. One stretch of time is spared, so that even a
// long run has some steps whose every event can be seen.
#pragma once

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
  void add(const LaneKey& key, const Slice& event);

  // Gives each lane its slices in order, and fills in the timeline's counts. It spares the time
  // around `focus`, unless it had to choose one earlier.
  std::vector<EventLane> finish(model::Time focus, Timeline& timeline);

 private:
  struct HashOfKey {
    size_t operator()(const LaneKey& key) const {
      return (uint64_t{key.owner} << 32) + (uint64_t{key.number} << 4) + model::index_of(key.kind);
    }
  };

  EventLane* find_lane(const LaneKey& key);
  bool is_spared(const Slice& slice) const {
    return slice.start >= spared_.start && slice.start < spared_.end;
  }
  bool absorbs(Slice& slice, const Slice& next) const;
  void narrow_spared_time(model::Time focus);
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
