// Matches what two sets of runs have in common, and says which differences are real.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/diff/measures.h"

namespace waveprof::analysis {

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
  // In a step, if both sides have like steps. The rest is then about these.
  std::optional<double> base_step_ns;
  std::optional<double> changed_step_ns;
  double change = 0;  // relative; NaN when the base is 0
  double noise = 0;   // the relative change that could be chance; NaN with one run a side
  double share = 0;
  Verdict verdict = Verdict::kSame;
  bool is_cost = true;  // more of it is worse

  double compared_base() const { return base_step_ns.value_or(base); }
  double compared_new() const { return changed_step_ns.value_or(changed); }
  bool matters() const { return verdict < Verdict::kNoise; }
};

struct Comparison {
  size_t base_runs = 0;
  size_t new_runs = 0;
  DiffLimits limits;
  std::vector<Difference> entries;  // those that matter first, and of those the slower ones
  // The step, or else the duration, or else the GPU's time. The other entries explain it.
  std::optional<Difference> outcome;
  std::vector<std::string> failures;  // a sentence for each run that failed
  std::vector<std::string> notes;

  bool trips_gate() const {
    return !failures.empty() || (outcome && outcome->verdict == Verdict::kSlower);
  }

  std::string describe_outcome() const;
  size_t count(Verdict verdict) const;
  // How many entries have each verdict that occurs, the worst first.
  std::map<Verdict, size_t> tally() const;
  // Of the entries, to which it refers. The terminal shows those that matter.
  model::ResultTable table() const;
};

Comparison compare(const std::vector<RunMeasures>& base, const std::vector<RunMeasures>& changed,
                   DiffLimits limits);

}  // namespace waveprof::analysis
