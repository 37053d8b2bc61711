#pragma once

#include "trace/link/autograd.h"
#include "trace/links.h"

namespace waveprof::trace {

// The links of every span of the store, by its id.
SpillVector<SpanLinks> link_spans(const Store& store, const Autograd& autograd);

}  // namespace waveprof::trace
