// Finds the steps of a program that does not mark them, from the order of its work.
// docs/models.md gives the rules.
#pragma once

#include "analysis/steps/lane.h"

namespace waveprof::analysis {

struct Repetition {
  std::string_view found_by;
  // Each step lasts from one to the next. The first is the start of the first step's work.
  std::vector<model::Time> edges;
};

// Work that starts in `tunings`, which are in order and apart, is no part of a step.
std::optional<Repetition> find_repetition(const WorkLane& lane, std::span<const Interval> tunings,
                                          const Labels& labels);

}  // namespace waveprof::analysis
