#pragma once

#include <string>
#include <vector>

#include "model/causal.h"

namespace waveprof::cli {

// The runs of one causal command. Each is saved as it ends.
class CausalSeries {
 public:
  // What `waveprof causal` tries when it is not told; a baseline is needed most.
  static constexpr std::string_view kSpeedups = "0,0,25,50,75,100";

  // The files are `stem` with suffixes. With `reset`, earlier experiments in them are replaced.
  CausalSeries(std::string stem, bool reset);

  void add(const model::CausalRun& run);
  const std::vector<model::CausalRun>& runs() const { return runs_; }
  // Saves and prints the predictions of these runs, or says why there are none.
  void report() const;

 private:
  std::string why_no_prediction() const;

  std::string stem_;
  bool reset_;
  std::vector<model::CausalRun> runs_;
};

}  // namespace waveprof::cli
