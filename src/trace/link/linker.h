// The one place where GPU work is tied to the host. Kernels, copies and allocations leave it with
// the thread that launched them, and with the paths of the ranges and calls that were open then.
// Ranges and calls leave it with their depths.
//
// Rows may come in any order, so by itself the linker holds GPU work until the input ends. Readers
// spare it that with a model::Promise. A finished capture has been through it already, and streams
// past untouched.
#pragma once

#include "trace/names.h"

namespace waveprof::trace {

void read_linked(Source& reader, Catalog& catalog, Sink& sink);

// GPU work that seems to start well before its launch, because the two clocks disagree.
uint64_t count_of_early_work(const Catalog& catalog);

}  // namespace waveprof::trace
