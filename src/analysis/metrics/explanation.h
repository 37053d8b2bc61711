// A metric traced back to the counters and facts that it is made of.
#pragma once

#include <string>
#include <vector>

#include "analysis/metrics/study.h"

namespace waveprof::metrics {

// The values are NaN without a workload, and where `why_empty` says so.
struct Ingredient {
  std::string name;
  std::string formula;  // "" for a counter or fact
  double average = 0;
  double least = 0;
  double greatest = 0;
  std::string why_empty;
};

struct Explanation {
  const Metric* metric = nullptr;
  std::string unit;
  std::vector<std::string> places;  // "17.1.2 Hit Rate"
  Ingredient value;
  Ingredient peak;                 // without a formula if there is none
  std::vector<Ingredient> steps;   // the terms and metrics on the way, outermost first
  std::vector<Ingredient> inputs;  // counters and facts
};

// `word` is a name, a numeric id or a row's label, which several metrics may share. The study may
// have nothing but a catalogue.
std::vector<Explanation> explain(const Study& study, const std::string& word);

}  // namespace waveprof::metrics
