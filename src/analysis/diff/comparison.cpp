#include "analysis/diff/comparison.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "analysis/diff/noise.h"
#include "base/files.h"
#include "base/kernel_name.h"

namespace waveprof::analysis {
namespace {

// That any entry of a comparison of unchanged runs is called slower.
constexpr double kRiskOfFalseAlarm = 0.02;
constexpr double kCountingDeviations = 3;

// One entry's measures over both sides. A run that lacks it spent no time on it.
struct Track {
  std::vector<double> values[2];
  double share[2] = {};
  double counting_variance = 0;
  size_t runs_with_it[2] = {};
  Measure sample;
};

using Tracks = std::map<std::pair<EntryKind, std::string>, Track>;

void add_side(const std::vector<RunMeasures>& runs, int side, Tracks& tracks) {
  for (const RunMeasures& run : runs) {
    for (const auto& [key, measure] : run) {
      Track& track = tracks[key];
      track.values[side].push_back(measure.value);
      track.share[side] += measure.share / runs.size();
      track.counting_variance += std::pow(measure.counting_error / runs.size(), 2);
      ++track.runs_with_it[side];
      track.sample = measure;
    }
  }
}

Verdict judge(const Difference& entry, const Track& track, double margin, DiffLimits limits) {
  const double size = std::abs(entry.changed - entry.base);
  if (size <= limits.threshold * std::abs(entry.base)) return Verdict::kSame;
  if (entry.share < limits.least_share) return Verdict::kMinor;
  if (size <= margin) return Verdict::kNoise;
  if (track.runs_with_it[0] == 0) return Verdict::kAdded;
  if (track.runs_with_it[1] == 0) return Verdict::kRemoved;
  if (!track.sample.can_regress) return Verdict::kChanged;
  return entry.changed > entry.base ? Verdict::kSlower : Verdict::kFaster;
}

auto importance(const Difference& entry) {
  const bool is_time = entry.kind != EntryKind::kMetric;
  const double size = is_time                    ? std::abs(entry.changed - entry.base)
                      : std::isnan(entry.change) ? 0
                                                 : std::abs(entry.change);
  const bool gates = entry.verdict == Verdict::kSlower || entry.verdict == Verdict::kFaster;
  return std::tuple(entry.matters(), gates, is_time, size);
}

}  // namespace

std::string_view name_of(EntryKind kind) {
  constexpr std::string_view kNames[] = {"total", "kernel",   "copy", "range",
                                         "call",  "function", "api",  "metric"};
  return kNames[static_cast<int>(kind)];
}

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view kNames[] = {"slower",  "faster", "changed", "added",
                                         "removed", "noise",  "minor",   "same"};
  return kNames[static_cast<int>(verdict)];
}

size_t Comparison::count(Verdict verdict) const {
  return std::count_if(entries.begin(), entries.end(),
                       [&](const Difference& entry) { return entry.verdict == verdict; });
}

RunMeasures measures_of(const Summary& summary) {
  RunMeasures measures;
  const auto add = [&](EntryKind kind, const std::vector<Timing>& timings, double whole,
                       bool can_regress) {
    for (const Timing& timing : timings) {
      // Versions of AMD's tools spell one kernel differently.
      Measure& measure = measures[{
          kind, kind == EntryKind::kKernel ? readable_kernel_name(timing.name) : timing.name}];
      measure.value += timing.outermost_ns();
      measure.share = measure.value / std::max(whole, measure.value + 1);
      measure.can_regress = can_regress;
    }
  };
  double gpu_ns = 0;
  for (const Timing& timing : summary.kernels) gpu_ns += timing.durations.total;
  for (const Timing& timing : summary.copies) gpu_ns += timing.durations.total;
  const double duration = summary.duration_ns;
  // Start-up moves the duration, and API calls mostly wait for what is measured on the GPU.
  if (duration > 0)
    measures[{EntryKind::kTotal, "duration"}] = {
        .value = duration, .share = 1, .can_regress = false};
  if (gpu_ns > 0) measures[{EntryKind::kTotal, "GPU time"}] = {.value = gpu_ns, .share = 1};
  // A host that feeds a GPU spins while it waits, so there its CPU time says little.
  if (summary.sampled_ns > 0) {
    const double cpu_ns = summary.sampled_ns;
    measures[{EntryKind::kTotal, "CPU time"}] = {
        .value = cpu_ns,
        .share = 1,
        .counting_error = cpu_ns / std::sqrt(summary.samples),
        .can_regress = gpu_ns == 0};
  }
  add(EntryKind::kKernel, summary.kernels, gpu_ns, true);
  add(EntryKind::kCopy, summary.copies, gpu_ns, true);
  add(EntryKind::kRange, summary.ranges, duration, true);
  add(EntryKind::kCall, summary.calls, duration, true);
  add(EntryKind::kApi, summary.api, duration, false);
  for (const SampledFunction& function : summary.functions) {
    if (function.self_samples == 0 || summary.sampled_ns == 0) continue;
    const double period = 1.0 * summary.sampled_ns / summary.samples;
    const std::string file = function.is_python ? " (" + file_name(function.module) + ")" : "";
    Measure& measure = measures[{EntryKind::kFunction, function.name + file}];
    measure.value += function.self_samples * period;
    measure.share = measure.value / summary.sampled_ns;
    measure.counting_error = std::sqrt(measure.value * period);
  }
  return measures;
}

Comparison compare(const std::vector<RunMeasures>& base, const std::vector<RunMeasures>& changed,
                   DiffLimits limits) {
  Tracks tracks;
  add_side(base, 0, tracks);
  add_side(changed, 1, tracks);
  // The risk is divided among the entries that could raise an alarm.
  const auto could_alarm = [&](const auto& each) {
    const Track& track = each.second;
    return track.sample.can_regress &&
           std::max(track.share[0], track.share[1]) >= limits.least_share;
  };
  const double risk = kRiskOfFalseAlarm /
                      std::max<size_t>(1, std::count_if(tracks.begin(), tracks.end(), could_alarm));
  const bool knows_noise = base.size() > 1 || changed.size() > 1;

  Comparison comparison{base.size(), changed.size(), limits};
  for (auto& [key, track] : tracks) {
    // A metric that a side lacks was not collected; it is not 0.
    if (key.first == EntryKind::kMetric &&
        (track.runs_with_it[0] < base.size() || track.runs_with_it[1] < changed.size())) {
      continue;
    }
    track.values[0].resize(base.size());
    track.values[1].resize(changed.size());
    Difference entry{key.first, key.second, track.sample.unit, mean_of(track.values[0]),
                     mean_of(track.values[1])};
    entry.share = std::max(track.share[0], track.share[1]);
    entry.change = entry.base != 0 ? (entry.changed - entry.base) / std::abs(entry.base) : NAN;
    const bool is_tested = knows_noise && entry.share >= limits.least_share;
    const double margin = is_tested ? margin_of_chance(track.values[0], track.values[1], risk)
                                    : kCountingDeviations * std::sqrt(track.counting_variance);
    entry.noise =
        entry.base != 0 && (is_tested || margin > 0) ? margin / std::abs(entry.base) : NAN;
    entry.verdict = judge(entry, track, margin, limits);
    comparison.entries.push_back(std::move(entry));
  }
  std::stable_sort(
      comparison.entries.begin(), comparison.entries.end(),
      [](const Difference& a, const Difference& b) { return importance(a) > importance(b); });
  return comparison;
}

}  // namespace waveprof::analysis
