#pragma once

#include "trace/links.h"

namespace waveprof::trace {

// Adds, for each launch of a graph, the edges between its work that the order of its streams does
// not give. An edge leads on through nodes that run nothing.
void link_graph_edges(const Catalog& catalog, const Store& store, std::span<const WorkLinks> links,
                      SpillVector<Dependency>& dependencies);

}  // namespace waveprof::trace
