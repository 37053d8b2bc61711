#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/causal.h"

namespace waveprof::analysis {

// What making one place faster would do for one progress point.
struct CausalPrediction {
  struct Point {
    uint32_t speedup_percent = 0;
    double gain = 0;              // the share of the time per unit of progress that would go
    std::optional<double> error;  // its standard error, from two experiments on
    size_t experiments = 0;
  };

  std::string location;
  std::string progress_point;
  bool is_latency = false;
  double sample_share = 0;  // what an ordinary profile would say
  double slope = 0;         // gain per speed-up, fitted through the origin
  std::vector<Point> points;
};

// Steepest first. A progress point without an experiment at 0% has no baseline, and no prediction.
std::vector<CausalPrediction> predict(std::span<const model::CausalRun> runs);

}  // namespace waveprof::analysis
