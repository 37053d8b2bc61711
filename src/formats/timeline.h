// Lays a process's events out on tracks for timeline viewers, which need the slices of a track to
// nest and to come in time order.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/spill_vector.h"
#include "formats/amd/agents.h"
#include "formats/process_trace.h"

namespace waveprof::formats {

struct Slice {
  Time start;
  Time end;
  Table table;
  uint32_t row;  // in the process's events of that table
};

// Slices that nest, ordered by start and then from the outside in.
using Lane = SpillVector<Slice>;

// Spreads slices over as few lanes as it takes. Unless they `may_nest`, none overlap in a lane.
std::vector<Lane> split_into_lanes(SpillVector<Slice> slices, bool may_nest);

using SliceVisitor = std::function<void(const Slice&)>;
// Visits the starts and ends of a lane's slices in time order.
void walk_lane(const Lane& lane, const SliceVisitor& enter, const SliceVisitor& leave);

struct Track {
  enum class Kind { kThread, kDetachedRanges, kAllocations, kOffCpu, kGpu };

  Kind kind;
  ThreadId thread;  // unless it is a GPU's
  DeviceId device;
  std::string name;
  std::vector<Lane> lanes;
};

struct TimelineOptions {
  bool group_by_queue = false;  // instead of by stream
  AgentIndex agent_index = AgentIndex::kTypeRelative;
};

// Threads come first.
std::vector<Track> lay_out_tracks(const ProcessTrace& trace, const TimelineOptions& options);

std::string_view name_of(const ProcessTrace& trace, const Slice& slice);
std::string_view category_of(const ProcessTrace& trace, const Slice& slice);  // "hip_api"
std::string device_title(const ProcessTrace& trace, DeviceId device, AgentIndex numbering);

// What to add to each process's times so that those of different hosts line up.
std::vector<Time> clock_shifts(std::span<const ProcessTrace> traces);

}  // namespace waveprof::formats
