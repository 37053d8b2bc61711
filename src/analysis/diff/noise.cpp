#include "analysis/diff/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace waveprof::analysis {
namespace {

double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (values.size() - 1);
}

// The value that Student's t exceeds with probability `risk`. With t = sqrt(freedom) / tan(angle),
// its tail is the integral of sin(angle)^(freedom - 1) from 0, which is smooth and bounded.
double critical_t(double freedom, double risk) {
  constexpr int kSteps = 4000;
  constexpr double kStep = std::numbers::pi / 2 / kSteps;
  const double scale = std::exp(std::lgamma((freedom + 1) / 2) - std::lgamma(freedom / 2)) /
                       std::sqrt(std::numbers::pi);
  double tail = 0;
  for (int step = 0; step < kSteps; ++step) {
    const double angle = step * kStep;
    const double density = scale * std::pow(std::sin(angle + kStep / 2), freedom - 1);
    if (tail + density * kStep >= risk)
      return std::sqrt(freedom) / std::tan(angle + (risk - tail) / density);
    tail += density * kStep;
  }
  return 0;
}

}  // namespace

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double margin_of_chance(std::span<const double> base, std::span<const double> changed,
                        double risk) {
  const double of_base = variance_of(base.size() > 1 ? base : changed) / base.size();
  const double of_changed = variance_of(changed.size() > 1 ? changed : base) / changed.size();
  const double variance = of_base + of_changed;
  if (variance == 0) return 0;
  double freedom = std::max(base.size(), changed.size()) - 1;
  if (base.size() > 1 && changed.size() > 1) {
    freedom =
        variance * variance /
        (of_base * of_base / (base.size() - 1) + of_changed * of_changed / (changed.size() - 1));
  }
  return critical_t(freedom, risk) * std::sqrt(variance);
}

}  // namespace waveprof::analysis
