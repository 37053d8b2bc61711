#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace waveprof::analysis {

// The share of some time that a change saves. It is negative if the change makes it longer.
struct Gain {
  enum class Of { kStep, kRun, kKernelTime };

  double likely = 0;
  double low = 0;
  double high = 0;
  Of of = Of::kRun;
  double before_ns = 0;    // that time, without the profiler's cost if that is known
  uint64_t count = 1;      // of the steps
  std::string next_limit;  // what then takes the most time, such as "the host's launches"

  bool assumes_own_cost = false;  // that time is without a cost that was not measured

  std::string_view name_of_whole() const;
  // "About 2.6x: 211 ms to 80.0 ms a step, which saves 62% (55% to 66%). The limit then: ..."
  std::string sentence() const;
};

struct Prediction {
  std::optional<Gain> gain;
  std::string why_none;

  std::string sentence() const;
};

}  // namespace waveprof::analysis
