#pragma once

#include <string>

#include "analysis/metrics/explanation.h"

namespace waveprof::report {

// The meaning and formula, and the values too if the study has dispatches.
std::string render_explanation(const metrics::Explanation& explanation, const metrics::Study& study,
                               int decimals);

}  // namespace waveprof::report
