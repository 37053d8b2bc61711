#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "model/ids.h"

namespace waveprof::model {

// Readings of one quantity, in order of time.
using Curve = std::vector<std::pair<Time, double>>;

inline Curve::const_iterator first_from(const Curve& curve, Time time) {
  return std::partition_point(curve.begin(), curve.end(),
                              [time](const auto& point) { return point.first < time; });
}

// On the straight line between two readings. Beyond the ends it is the nearest one.
inline double interpolated(const Curve& curve, Time time) {
  const auto after = first_from(curve, time);
  if (after == curve.end()) return curve.empty() ? 0 : curve.back().second;
  if (after == curve.begin()) return after->second;
  const auto [time_before, value_before] = after[-1];
  const double share = static_cast<double>(time - time_before) / (after->first - time_before);
  return value_before + share * (after->second - value_before);
}

}  // namespace waveprof::model
