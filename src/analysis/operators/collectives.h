#pragma once

#include "analysis/operators/operator_totals.h"

namespace waveprof::analysis {

// A row for each kind and size of collective in one GPU's communication.
std::vector<CollectiveRow> collectives_in(const Labels& labels,
                                          std::span<const LabelTotal> communication);

}  // namespace waveprof::analysis
