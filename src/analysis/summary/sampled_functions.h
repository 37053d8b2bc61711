#pragma once

#include <span>
#include <vector>

#include "analysis/summary/summary.h"

namespace waveprof::analysis {

// `samples` is indexed by StackId.
std::vector<SampledFunction> sampled_functions(const model::Catalog& catalog,
                                               std::span<const uint64_t> samples);

}  // namespace waveprof::analysis
