#pragma once

#include "formats/workload/workload.h"
#include "trace/select/selection.h"

namespace waveprof::trace {

// A workload has kernels, their GPUs and their times. Selecting by anything else is a UsageError.
void check_workload_selection(const std::string& path, const Selection& selection);

// Keeps and renames the dispatches just as `summary` does with the same selection.
void select_in_workload(formats::Workload& workload, const Selection& selection);

}  // namespace waveprof::trace
