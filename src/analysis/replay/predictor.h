// Says what a change to a recorded program would gain, and what its steps wait for.
#pragma once

#include <array>

#include "analysis/replay/gain.h"
#include "analysis/replay/replay.h"

namespace waveprof::analysis {

class Predictor {
 public:
  // The log must be finished, and outlive it. It replays the process whose lane sets the pace.
  // `run_ns` counts where there are no steps.
  Predictor(const WorkLog& log, std::span<const WorkLane* const> lanes, uint64_t run_ns);

  // For when something that the log does not know of makes its times misleading.
  void refuse(std::string reason) { why_none_ = std::move(reason); }
  // While a loader's workers cannot keep up, a faster loop only waits longer for them.
  void note_busy_workers() { has_busy_workers_ = true; }
  bool can_predict() const { return why_none_.empty(); }
  Prediction predict(const Change& change) const;
  // Of a step. It has no rows if there are no steps, or they cannot be replayed.
  CriticalPath critical_path() const;

  const Labels& labels() const { return labels_; }

 private:
  void choose_how_to_replay();
  std::vector<double> extreme_gains(const Change& change) const;
  double gain_of(double before_ns, double after_ns) const;
  double outside_ns() const;

  const Labels& labels_;
  const WorkLane* lane_ = nullptr;
  uint64_t run_ns_;
  double step_ns_ = 0;
  StepGraph graph_;
  std::string why_none_;
  bool has_busy_workers_ = false;
  double as_recorded_ns_ = 0;
  // How many times the profiler's cost is taken out: the likely number, and the two extremes.
  std::array<double, 3> own_costs_{};
  Replayed unchanged_;
  mutable std::map<double, double> unchanged_ns_;  // by the extremes
};

}  // namespace waveprof::analysis
