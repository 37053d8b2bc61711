#pragma once

#include <algorithm>
#include <vector>

#include "analysis/summary/summary.h"

namespace waveprof::analysis {

// Grows `values` so that `id` is an index of it.
template <class T, class Id>
T& at_id(std::vector<T>& values, Id id) {
  if (model::index_of(id) >= values.size()) [[unlikely]]
    values.resize(model::index_of(id) + size_t{1});
  return values[model::index_of(id)];
}

// Adds up durations by name.
class Timings {
 public:
  struct Sums {
    model::StringId name{};
    model::Domain domain{};
    uint64_t calls = 0;
    uint64_t total = 0;
    uint64_t min = ~uint64_t{0};
    uint64_t max = 0;
    unsigned __int128 squares = 0;
    uint64_t bytes = 0;
    uint64_t gpu = 0;
    uint64_t in_callees = 0;
    uint64_t repeated = 0;

    void add(uint64_t duration) {
      ++calls;
      total += duration;
      min = std::min(min, duration);
      max = std::max(max, duration);
      squares += static_cast<unsigned __int128>(duration) * duration;
    }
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
