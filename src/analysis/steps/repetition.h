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

std::optional<Repetition> find_repetition(const WorkLane& lane, const Labels& labels);

}  // namespace waveprof::analysis
