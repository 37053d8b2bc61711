#include "analysis/replay/gain.h"

#include <fmt/core.h>

#include <cmath>

#include "base/units.h"

namespace waveprof::analysis {
namespace {

// Less than this is lost in a run's noise.
constexpr double kLeastGain = 0.01;

std::string percent(double share) {
  const double value = 100 * share;
  if (std::abs(value) < 0.05) return "0%";
  return fmt::format("{:.{}f}%", value, std::abs(value) < 9.5 || value > 99 ? 1 : 0);
}

}  // namespace

std::string_view Gain::name_of_whole() const {
  constexpr std::string_view kNames[] = {"step", "run", "kernel_time"};
  return kNames[static_cast<int>(of)];
}

std::string Gain::sentence() const {
  constexpr std::string_view kUnits[] = {"a step", "for the run", "of kernel time"};
  const std::string_view unit = kUnits[static_cast<int>(of)];
  const bool is_little = std::abs(likely) < kLeastGain;
  const std::string range =
      percent(low) == percent(high) ? "" : fmt::format(" ({} to {})", percent(low), percent(high));
  const std::string times = fmt::format("{} to {} {}", format_duration(before_ns),
                                        format_duration(before_ns * (1 - likely)), unit);
  const double factor = 1 / std::max(1 - likely, 1e-3);
  const int decimals = factor < 1.25 ? 2 : factor < 10 ? 1 : 0;
  std::string text = is_little ? fmt::format("Little by itself: {}{} of {} {}.", percent(likely),
                                             range, format_duration(before_ns), unit)
                               : fmt::format("About {:.{}f}x: {}, which saves {}{}.", factor,
                                             decimals, times, percent(likely), range);
  if (assumes_own_cost) text += " That is without what a profiler of operators usually adds.";
  if (next_limit.empty()) return text;
  return fmt::format("{} The limit {}: {}.", text, is_little ? "remains" : "then", next_limit);
}

std::string Prediction::sentence() const {
  return gain ? gain->sentence() : "Not predicted, as " + why_none + ".";
}

}  // namespace waveprof::analysis
