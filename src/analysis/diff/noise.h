#pragma once

#include <span>

namespace waveprof::analysis {

double mean_of(std::span<const double> values);

// The difference of means that chance exceeds, in one direction, with probability `risk`, by
// Welch's t-test. A side with one run is taken to vary as the other does.
double margin_of_chance(std::span<const double> base, std::span<const double> changed, double risk);

}  // namespace waveprof::analysis
