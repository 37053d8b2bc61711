#pragma once

#include "analysis/steps/lane.h"

namespace waveprof::analysis {

// The work that starts in some time.
struct WorkInTime {
  WorkInTime(const WorkLane& lane, std::span<const Interval> times, const Labels& labels);

  LabelTotals totals;
  BusySplit split;
};

// What a slow step has that the lane's typical one has not, in words.
std::string describe_slowness(const WorkLane& lane, const Steps& steps, const Step& step,
                              const Labels& labels);
// The slowest few, the slowest first.
std::vector<SlowStep> slow_steps_of(const WorkLane& lane, const Steps& steps, const Labels& labels);

}  // namespace waveprof::analysis
