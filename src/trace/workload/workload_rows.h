#pragma once

#include "formats/workload/workload.h"
#include "model/sink.h"

namespace waveprof::trace {

// Hands a workload's joined dispatches to a sink, as the kernels and counter values of one process.
// A kernel's correlation id is its row, from 1.
void deliver_dispatches(const formats::Workload& workload, model::Catalog& catalog,
                        model::Sink& sink);

}  // namespace waveprof::trace
