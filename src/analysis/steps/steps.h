#pragma once

#include "analysis/steps/lane.h"

namespace waveprof::analysis {

// What a process marked, apart from its work.
struct ProcessMarks {
  std::vector<Marker> markers;
  std::vector<model::Time> compilations;
  std::vector<Interval> tunings;
  std::vector<std::pair<model::Time, bool>> collection;  // when it paused, and when it resumed

  void put_in_order();
  // Nothing if it never paused. They may begin at 0 or last for ever.
  std::vector<Interval> pauses() const;
};

// Fills in the lane's steps and its recorded and steady times. Its work and the marks must be in
// order of time.
void find_steady_state(WorkLane& lane, const ProcessMarks& marks, const Labels& labels);

}  // namespace waveprof::analysis
