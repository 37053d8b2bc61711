// Matches what two sets of runs have in common, and says which differences are real.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary/summary.h"

namespace waveprof::analysis {

enum class EntryKind { kTotal, kKernel, kCopy, kRange, kCall, kFunction, kApi, kMetric };
std::string_view name_of(EntryKind kind);

struct Measure {
  double value = 0;           // nanoseconds, or a metric in its unit
  double share = 0;           // of the run's GPU time, duration or samples
  double counting_error = 0;  // one standard deviation, for a sampled value
  std::string unit = "ns";
  bool can_regress = true;  // else a change is shown, but trips no gate
};

using RunMeasures = std::map<std::pair<EntryKind, std::string>, Measure>;
RunMeasures measures_of(const Summary& summary);

struct DiffLimits {
  double threshold = 0.05;    // the least relative change that counts
  double least_share = 0.02;  // the least share of time that an entry must hold
};

enum class Verdict { kSlower, kFaster, kChanged, kAdded, kRemoved, kNoise, kMinor, kSame };
std::string_view name_of(Verdict verdict);

struct Difference {
  EntryKind kind{};
  std::string name;
  std::string unit;
  double base = 0;  // means over the runs
  double changed = 0;
  double change = 0;  // relative; NaN when the base is 0
  double noise = 0;   // the relative change that could be chance; NaN with one run a side
  double share = 0;
  Verdict verdict = Verdict::kSame;

  bool matters() const { return verdict < Verdict::kNoise; }
};

struct Comparison {
  size_t base_runs = 0;
  size_t new_runs = 0;
  DiffLimits limits;
  std::vector<Difference> entries;  // those that matter first, the largest change in time first
  std::vector<std::string> notes;

  size_t count(Verdict verdict) const;
  // Of the entries, to which it refers. The terminal shows those that matter.
  model::ResultTable table() const;
};

Comparison compare(const std::vector<RunMeasures>& base, const std::vector<RunMeasures>& changed,
                   DiffLimits limits);

}  // namespace waveprof::analysis
