#pragma once

#include <span>
#include <string>

#include "formats/workload/dispatches.h"
#include "model/catalog.h"
#include "model/events.h"

namespace waveprof::formats {

// Writes one pass as rocprof-compute's results_NAME.csv, with a row for each dispatch and counter.
// The rows of `pass` came from `kernels`. The file appears whole or not at all.
void write_pass_results(const std::string& path, const Dispatches& pass,
                        const model::Catalog& catalog, std::span<const model::Kernel> kernels,
                        bool with_operators);

}  // namespace waveprof::formats
