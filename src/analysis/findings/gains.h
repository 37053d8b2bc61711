// Gives findings their gains.
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/replay/predictor.h"

namespace waveprof::analysis {

// Replays the finding's change, if it has one. A change to a kernel that the trace lacks, or that
// cannot be replayed, keeps the gain that it has.
void predict_gain(const Predictor& predictor, Finding& finding);

// The same for all the findings of one trace, which also tell the predictor of a loader's workers.
void predict_gains(Predictor& predictor, std::vector<Finding>& findings, double steady_ns);

// What the first few findings gain together.
struct JointGain {
  std::vector<size_t> places;  // among the findings, from 1
  Gain gain;

  // "1, 2 and 3 together"
  std::string name() const;
};

// The findings must be ranked. Nothing unless two of them can be joined.
std::optional<JointGain> predict_joint_gain(const Predictor* predictor,
                                            std::span<const Finding> findings);

}  // namespace waveprof::analysis
