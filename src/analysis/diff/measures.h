// What is compared of a run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/summary/summary.h"

namespace waveprof::analysis {

enum class EntryKind {
  kTotal,
  kModule,
  kOperator,
  kKernel,
  kCopy,
  kRange,
  kCall,
  kFunction,
  kApi,
  kMetric,
};
std::string_view name_of(EntryKind kind);

using EntryKey = std::pair<EntryKind, std::string>;
// The totals that can be a comparison's outcome.
inline constexpr std::string_view kStepEntry = "step";
inline constexpr std::string_view kDurationEntry = "duration";
inline constexpr std::string_view kWithoutStartUpEntry = "duration without start-up";
inline constexpr std::string_view kGpuTimeEntry = "GPU time";

struct Measure {
  double value = 0;  // nanoseconds, or a metric in its unit
  double share = 0;  // of the run's GPU time, duration or samples
  double error = 0;  // one standard deviation, as far as one run shows it
  std::string unit = "ns";
  bool is_cost = true;  // else more of it need not be worse
  // Of work on a GPU, in a run with steps.
  std::optional<double> step_ns;
  double step_share = 0;
};

// What tells whether the steps of two runs are the same thing.
struct StepIdentity {
  std::string found_by;
  uint64_t count = 0;  // with the warm-up
  uint64_t calls = 0;  // of operators or kernels, in one
  double flops = 0;
  std::string longest_kernel;

  bool is_like(const StepIdentity& other) const;
};

struct RunMeasures {
  std::map<EntryKey, Measure> entries;
  std::optional<StepIdentity> steps;
};

RunMeasures measures_of(const Summary& summary);

}  // namespace waveprof::analysis
