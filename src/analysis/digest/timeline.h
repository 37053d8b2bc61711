// A trace as the report's timeline shows it: groups of tracks, whose rows hold the events.
#pragma once

#include <string>
#include <vector>

#include "analysis/digest/event_kinds.h"
#include "analysis/steps/lane.h"
#include "model/curve.h"

namespace waveprof::analysis {

// One event, or several short ones that were merged to keep the timeline's size bounded.
struct Slice {
  model::Time start;
  model::Time end;
  uint32_t kind;  // of several: that of the event that outweighs the others
  uint32_t events;
  uint64_t correlation_or_busy_ns;  // of one event, or of several

  uint64_t correlation() const { return events == 1 ? correlation_or_busy_ns : 0; }
  uint64_t busy_ns() const { return events == 1 ? end - start : correlation_or_busy_ns; }
};

// In order of time. None begins before the one before it ends.
using SliceRow = std::vector<Slice>;

struct Track {
  std::string title;
  std::vector<SliceRow> rows;  // the outermost first
};

// A value holds until the next point. NaN stands for a time without readings.
struct CurveTrack {
  std::string title;
  std::string unit;
  model::Curve points;
};

struct TrackGroup {
  enum class Role { kGpu, kThread, kIdleThread, kSensors };

  Role role{};
  std::string title;
  std::vector<Track> tracks;
  std::vector<CurveTrack> curves;
  std::vector<std::string> subjects;  // of its process; see subjects.h
};

struct Timeline {
  std::vector<TrackGroup> groups;  // in the order of their roles
  EventDescriptions descriptions;
  // Slices are numbered from 1 through the groups, tracks and rows, so those of GPUs come first.
  // For each of them, this has the number of the call that launched it, or 0.
  std::vector<uint32_t> launches;
  std::vector<Step> steps;  // of the GPU whose steps the summary gives
  Interval time;            // of everything
  Interval steady;        // from the first step after the warm-up to the last; empty without steps
  Interval typical_step;  // empty without steps

  uint64_t events = 0;
  uint64_t merged_events = 0;   // those that share a slice
  uint64_t omitted_events = 0;  // in rows beyond the limits
  uint64_t resolution_ns = 0;   // no event this long was merged
  Interval unmerged;            // nor any that starts in this time
};

}  // namespace waveprof::analysis
