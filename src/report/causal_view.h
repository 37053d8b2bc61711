#pragma once

#include <span>
#include <string>

#include "analysis/causal/predictions.h"

namespace waveprof::report {

std::string causal_text(std::span<const analysis::CausalPrediction> predictions);
std::string causal_json(std::span<const analysis::CausalPrediction> predictions);

}  // namespace waveprof::report
