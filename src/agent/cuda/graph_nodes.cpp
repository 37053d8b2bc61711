#include "agent/cuda/graph_nodes.h"

#include <cupti_activity.h>

#include <mutex>
#include <unordered_map>
#include <utility>

#include "agent/cuda/libraries.h"
#include "agent/operators/operators.h"

namespace waveprof::cuda {
namespace {

// A program that makes graphs for ever must not make us grow for ever.
constexpr size_t kMostClones = 4'000'000;

thread_local uint64_t new_node = 0;

struct Clones {
  std::mutex mutex;
  std::unordered_map<uint64_t, uint64_t> originals;
};

Clones& clones() {
  static auto* const instance = new Clones;
  return *instance;
}

}  // namespace

uint64_t node_id(CUgraphNode node) {
  uint64_t id = 0;
  return CUPTI_TRY(cuptiGetGraphNodeId, node, &id) == CUPTI_SUCCESS ? id : 0;
}

void on_node_created(const CUpti_GraphData& graph) {
  if (agent::is_capturing_graph()) new_node = node_id(graph.node);
}

void on_node_cloned(const CUpti_GraphData& graph) {
  const uint64_t original = original_node(node_id(graph.originalNode));
  const uint64_t clone = node_id(graph.node);
  const std::lock_guard lock(clones().mutex);
  if (clones().originals.size() == kMostClones) clones().originals.clear();
  if (original != 0) clones().originals[clone] = original;
}

uint64_t take_new_node() {
  return std::exchange(new_node, 0);
}

uint64_t original_node(uint64_t node) {
  if (node == 0) return 0;
  const std::lock_guard lock(clones().mutex);
  const auto found = clones().originals.find(node);
  return found == clones().originals.end() ? node : found->second;
}

}  // namespace waveprof::cuda
