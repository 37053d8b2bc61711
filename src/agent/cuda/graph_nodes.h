// Ties the nodes of a graph to the calls that made them while a stream was captured. Such a call's
// span has the node's id as its value. What runs is a copy of the graph with ids of its own, so the
// GPU's records are given the ids of the original nodes.
#pragma once

#include <cupti_callbacks.h>

namespace waveprof::cuda {

void on_node_created(const CUpti_GraphData& graph);
void on_node_cloned(const CUpti_GraphData& graph);

uint64_t node_id(CUgraphNode node);
// The node that this thread made since the last time that it asked, or 0.
uint64_t take_new_node();
uint64_t original_node(uint64_t node);

}  // namespace waveprof::cuda
