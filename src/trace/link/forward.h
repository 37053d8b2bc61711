// Leads from the nodes of a backward pass to the operators of the forward pass that made them.
#pragma once

#include "trace/link/autograd.h"
#include "trace/links.h"

namespace waveprof::trace {

// Sets `forward` in the links, which have the rest. `order` is every span, as they start.
void link_forward_operators(const Store& store, const Autograd& autograd,
                            std::span<const SpanId> order, std::span<SpanLinks> links);

}  // namespace waveprof::trace
