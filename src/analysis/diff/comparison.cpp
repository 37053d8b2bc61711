#include "analysis/diff/comparison.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/diff/noise.h"

namespace waveprof::analysis {
namespace {

// That the outcome of unchanged runs is called slower, and again that any other entry is.
constexpr double kRiskOfFalseAlarm = 0.02;
constexpr double kDeviations = 3;

// One entry's measures over both sides. A run that lacks it spent no time on it.
struct Track {
  std::vector<double> totals[2];
  std::vector<double> values[2];  // that are compared: the totals, or the times in a step
  double share[2] = {};
  double variance = 0;
  size_t runs_with_it[2] = {};
  bool is_by_step = false;
  Measure sample;

  double most_share() const { return std::max(share[0], share[1]); }
};

using Tracks = std::map<EntryKey, Track>;

void add_side(const std::vector<RunMeasures>& runs, int side, bool by_step, Tracks& tracks) {
  for (const RunMeasures& run : runs) {
    for (const auto& [key, measure] : run.entries) {
      if (!by_step && key == EntryKey(EntryKind::kTotal, kStepEntry)) continue;
      Track& track = tracks[key];
      track.is_by_step = by_step && measure.step_ns;
      track.totals[side].push_back(measure.value);
      track.values[side].push_back(track.is_by_step ? measure.step_ns.value_or(0) : measure.value);
      track.share[side] += (track.is_by_step ? measure.step_share : measure.share) / runs.size();
      track.variance += std::pow(measure.error / runs.size(), 2);
      ++track.runs_with_it[side];
      track.sample = measure;
    }
  }
}

Verdict judge(const Difference& entry, const Track& track, double margin, DiffLimits limits) {
  const double size = std::abs(entry.compared_new() - entry.compared_base());
  if (size <= limits.threshold * std::abs(entry.compared_base())) return Verdict::kSame;
  if (entry.share < limits.least_share) return Verdict::kMinor;
  if (size <= margin) return Verdict::kNoise;
  if (track.runs_with_it[0] == 0) return Verdict::kAdded;
  if (track.runs_with_it[1] == 0) return Verdict::kRemoved;
  if (!track.sample.is_cost) return Verdict::kChanged;
  return entry.compared_new() > entry.compared_base() ? Verdict::kSlower : Verdict::kFaster;
}

// With steps, what is measured over the whole run is mostly start-up, and comes last.
auto importance(const Difference& entry) {
  const bool is_time = entry.kind != EntryKind::kMetric;
  const double size = is_time ? std::abs(entry.compared_new() - entry.compared_base())
                      : std::isnan(entry.change) ? 0
                                                 : std::abs(entry.change);
  const bool is_worse = entry.verdict == Verdict::kSlower || entry.verdict == Verdict::kAdded;
  return std::tuple(entry.matters(), entry.is_cost, is_worse, entry.base_step_ns.has_value(),
                    is_time, size);
}

Difference difference_of(const EntryKey& key, Track& track, const Comparison& comparison,
                         double risk) {
  for (auto* sides : {track.totals, track.values}) {
    sides[0].resize(comparison.base_runs);
    sides[1].resize(comparison.new_runs);
  }
  Difference entry{key.first, key.second, track.sample.unit, mean_of(track.totals[0]),
                   mean_of(track.totals[1])};
  if (track.is_by_step) {
    entry.base_step_ns = mean_of(track.values[0]);
    entry.changed_step_ns = mean_of(track.values[1]);
  }
  const double base = std::abs(entry.compared_base());
  entry.share = track.most_share();
  entry.change = base != 0 ? (entry.compared_new() - entry.compared_base()) / base : NAN;
  const bool knows_noise = comparison.base_runs > 1 || comparison.new_runs > 1;
  const bool is_tested = knows_noise && entry.share >= comparison.limits.least_share;
  const double margin = is_tested ? margin_of_chance(track.values[0], track.values[1], risk)
                                  : kDeviations * std::sqrt(track.variance);
  entry.noise = base != 0 && (is_tested || margin > 0) ? margin / base : NAN;
  entry.is_cost = track.sample.is_cost;
  entry.verdict = judge(entry, track, margin, comparison.limits);
  return entry;
}

// Notes why, if only some have steps or they are not alike.
bool have_like_steps(const std::vector<RunMeasures>& base, const std::vector<RunMeasures>& changed,
                     std::vector<std::string>& notes) {
  const std::optional<StepIdentity>& first = base[0].steps;
  bool has_any = false;
  bool are_alike = true;
  for (const auto* side : {&base, &changed}) {
    for (const RunMeasures& run : *side) {
      has_any |= run.steps.has_value();
      are_alike &= first && run.steps && first->is_like(*run.steps);
    }
  }
  if (has_any && !are_alike) {
    notes.emplace_back(
        "the runs do not have the same steps, so they are compared as a whole; ranges named "
        "\"step 1\", \"step 2\" and so on mark steps");
  }
  return are_alike;
}

// The first total that all runs have. Where the noise of start-up would hide a change of the size
// that is asked about, the time from the GPU's first work to its last decides instead.
std::optional<Difference> take_outcome(Tracks& tracks, const Comparison& comparison) {
  std::optional<Difference> outcome;
  for (const auto name : {kStepEntry, kDurationEntry, kWithoutStartUpEntry, kGpuTimeEntry}) {
    const auto found = tracks.find({EntryKind::kTotal, std::string(name)});
    if (found == tracks.end() || (outcome && name == kGpuTimeEntry)) continue;
    Track track = found->second;
    if (track.runs_with_it[0] < comparison.base_runs ||
        track.runs_with_it[1] < comparison.new_runs) {
      continue;
    }
    track.sample.is_cost = true;
    outcome = difference_of(found->first, track, comparison, kRiskOfFalseAlarm);
    const bool is_open = !outcome->matters() && outcome->noise > comparison.limits.threshold;
    if (name != kDurationEntry || !is_open) break;
  }
  if (outcome) tracks.erase({outcome->kind, outcome->name});
  return outcome;
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view kNames[] = {"slower",  "faster", "changed", "added",
                                         "removed", "noise",  "minor",   "same"};
  return kNames[static_cast<int>(verdict)];
}

size_t Comparison::count(Verdict verdict) const {
  return std::count_if(entries.begin(), entries.end(),
                       [&](const Difference& entry) { return entry.verdict == verdict; });
}

std::map<Verdict, size_t> Comparison::tally() const {
  std::map<Verdict, size_t> counts;
  for (const Difference& entry : entries) ++counts[entry.verdict];
  return counts;
}

Comparison compare(const std::vector<RunMeasures>& base, const std::vector<RunMeasures>& changed,
                   DiffLimits limits) {
  Comparison comparison{base.size(), changed.size(), limits};
  const bool by_step = have_like_steps(base, changed, comparison.notes);
  Tracks tracks;
  add_side(base, 0, by_step, tracks);
  add_side(changed, 1, by_step, tracks);
  comparison.outcome = take_outcome(tracks, comparison);
  if (comparison.outcome) comparison.entries.push_back(*comparison.outcome);
  // The risk is divided among the entries that could be called slower.
  const size_t suspects = std::ranges::count_if(tracks, [&](const auto& each) {
    return each.second.sample.is_cost && each.second.most_share() >= limits.least_share;
  });
  const double risk = kRiskOfFalseAlarm / std::max<size_t>(suspects, 1);
  for (auto& [key, track] : tracks) {
    // A metric that a side lacks was not collected; it is not 0.
    if (key.first == EntryKind::kMetric &&
        (track.runs_with_it[0] < base.size() || track.runs_with_it[1] < changed.size())) {
      continue;
    }
    // Work before or after the steps is no part of their change.
    if (by_step && !track.is_by_step && key.first != EntryKind::kRange)
      track.sample.is_cost = false;
    comparison.entries.push_back(difference_of(key, track, comparison, risk));
  }
  std::stable_sort(
      comparison.entries.begin(), comparison.entries.end(),
      [](const Difference& a, const Difference& b) { return importance(a) > importance(b); });
  return comparison;
}

}  // namespace waveprof::analysis
