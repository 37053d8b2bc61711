#include "analysis/digest/flame_graph.h"

#include "analysis/call_tree.h"
#include "model/by_id.h"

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
  const auto function_of = [&](const model::Stack& stack) {
    return index_of(catalog[stack.frame].function);
  };
  CallTree tree;
  std::vector<uint64_t> samples;
  for (uint32_t stack = 0; stack < of_stack_.size(); ++stack) {
    if (of_stack_[stack] == 0) continue;
    const auto node = tree.node_of(catalog, model::StackId{stack}, CallTree::kRoot, function_of);
    model::at_id(samples, node) += of_stack_[stack];
  }
  tree.add_up(samples);
  std::vector<FlameNode> nodes;
  for (CallTree::Node node = 0; node < tree.size() && samples[node] > 0; ++node) {
    nodes.push_back({tree.parent(node), model::StringId{tree.label(node)}, samples[node]});
  }
  for (uint64_t least = 2; nodes.size() > kMostNodes; least *= 2)
    nodes = without_smaller_than(nodes, least);
  return nodes;
}

}  // namespace waveprof::analysis
