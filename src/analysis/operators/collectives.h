#pragma once

#include "analysis/operators/operator_totals.h"

namespace waveprof::analysis {

// A row for each kind and size of collective in one GPU's communication.
std::vector<CollectiveRow> collectives_in(const Labels& labels,
                                          std::span<const LabelTotal> communication);

// As its row is called.
std::string name_of_collective(const Label& label, const model::Catalog& catalog);

}  // namespace waveprof::analysis
