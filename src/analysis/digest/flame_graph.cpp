#include "analysis/digest/flame_graph.h"

#include <map>

#include "analysis/summary/timings.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostNodes = 30'000;

std::vector<FlameNode> without_smaller_than(const std::vector<FlameNode>& nodes, uint64_t samples) {
  std::vector<FlameNode> kept;
  std::vector<uint32_t> new_index(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].samples < samples) continue;
    new_index[i] = kept.size();
    kept.push_back({new_index[nodes[i].parent], nodes[i].function, nodes[i].samples});
  }
  return kept;
}

}  // namespace

void FlameGraphSink::on_samples(std::span<const model::Sample> samples) {
  for (const model::Sample& sample : samples) {
    if (!model::is_set(sample.event)) at_id(of_stack_, sample.stack) += sample.count;
  }
}

std::vector<FlameNode> FlameGraphSink::finish(const model::Catalog& catalog) const {
  if (of_stack_.empty()) return {};
  // Stacks differ by line too; nodes only by function.
  std::vector<FlameNode> nodes{{.samples = of_stack_[0]}};
  std::vector<uint32_t> node_of_stack(of_stack_.size());
  std::map<std::pair<uint32_t, model::StringId>, uint32_t> children;
  for (uint32_t id = 1; id < of_stack_.size(); ++id) {
    const model::Stack& stack = catalog[model::StackId{id}];
    const FlameNode node{node_of_stack[model::index_of(stack.parent)],
                         catalog[stack.frame].function};
    const auto [child, is_new] = children.try_emplace({node.parent, node.function}, nodes.size());
    if (is_new) nodes.push_back(node);
    node_of_stack[id] = child->second;
    nodes[child->second].samples += of_stack_[id];
  }
  for (size_t i = nodes.size() - 1; i > 0; --i) nodes[nodes[i].parent].samples += nodes[i].samples;
  nodes = without_smaller_than(nodes, 1);
  for (uint64_t least = 2; nodes.size() > kMostNodes; least *= 2)
    nodes = without_smaller_than(nodes, least);
  return nodes;
}

}  // namespace waveprof::analysis
