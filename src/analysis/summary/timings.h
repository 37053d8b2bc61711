#pragma once

#include <vector>

#include "analysis/summary/summary.h"
#include "model/by_id.h"

namespace waveprof::analysis {

// Adds up durations by name.
class Timings {
 public:
  struct Sums {
    model::Durations durations;
    model::StringId name{};
    model::Domain domain{};
    uint64_t bytes = 0;
    uint64_t gpu = 0;
    uint64_t in_callees = 0;
    uint64_t repeated = 0;
  };

  Sums& operator[](model::StringId name) {
    uint32_t& position = at_id(positions_, name);
    if (position == 0) {
      sums_.push_back({.name = name});
      position = sums_.size();
    }
    return sums_[position - 1];
  }

  std::vector<Timing> by_name(const model::Catalog& catalog) const;

 private:
  std::vector<uint32_t> positions_;  // by StringId, from 1
  std::vector<Sums> sums_;
};

}  // namespace waveprof::analysis
