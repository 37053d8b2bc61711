#include "analysis/digest/flame_graph.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analysis/call_tree.h"
#include "analysis/user_code.h"
#include "model/by_id.h"

namespace waveprof::analysis {
namespace {

using model::index_of;
using model::StackId;

constexpr size_t kMostNodes = 30'000;
constexpr size_t kMostLines = 4;
constexpr uint64_t kFewestInSteps = 20;

bool is_python(const model::Frame& frame) {
  return (frame.flags & model::Frame::kInterpreted) != 0;
}

// Stacks differ by line too; nodes only by function.
class GraphMaker {
 public:
  // Both are by stack: its own samples, and those with the stacks that go on from it.
  GraphMaker(const model::Catalog& catalog, std::span<const uint64_t> own,
             std::span<const uint64_t> total, bool only_python)
      : catalog_(catalog), own_(own), total_(total), only_python_(only_python) {}

  FlameGraph make() {
    add_nodes();
    leave_out_small_nodes();
    add_lines();
    return std::move(graph_);
  }

 private:
  bool is_shown(uint32_t stack) const {
    return total_[stack] > 0 &&
           (!only_python_ || is_python(catalog_[catalog_[StackId{stack}].frame]));
  }

  void add_nodes() {
    CallTree tree;
    std::map<std::pair<model::StringId, model::StringId>, CallTree::Label> functions;
    std::vector<FlameNode>& nodes = graph_.nodes;
    nodes.push_back({.samples = total_[0], .own_samples = own_[0]});
    graph_.node_of_stack.resize(own_.size());
    for (uint32_t id = 1; id < own_.size(); ++id) {
      const model::Stack& stack = catalog_[StackId{id}];
      CallTree::Node node = index_of(stack.parent) < id
                                ? graph_.node_of_stack[index_of(stack.parent)]
                                : CallTree::kRoot;
      if (is_shown(id)) {
        // A Python function is known by its file too: every model has a `forward`.
        const model::Frame& frame = catalog_[stack.frame];
        const std::pair function(frame.function,
                                 is_managed(frame) ? frame.file : model::StringId{});
        const auto& [key, label] = *functions.try_emplace(function, index_of(stack.frame)).first;
        node = tree.child(node, label);
        if (node == nodes.size()) nodes.push_back({tree.parent(node), model::FrameId{label}});
        nodes[node].samples += total_[id];
      }
      nodes[node].own_samples += own_[id];
      graph_.node_of_stack[id] = node;
    }
  }

  void leave_out_small_nodes() {
    const std::vector<FlameNode> all = std::exchange(graph_.nodes, {});
    uint64_t least = 0;
    const auto is_large = [&](const FlameNode& node) { return node.samples >= least; };
    while (std::ranges::count_if(all, is_large) > static_cast<ptrdiff_t>(kMostNodes) &&
           least < all[0].samples) {
      least = std::min(all[0].samples, 2 * least + 1);
    }
    // One that is left out gives its number to its nearest caller that is not.
    std::vector<uint32_t> new_number(all.size());
    std::vector<bool> is_kept(all.size());
    for (size_t i = 0; i < all.size(); ++i) {
      is_kept[i] = is_large(all[i]) && graph_.nodes.size() < kMostNodes;
      const uint32_t parent = new_number[all[i].parent];
      new_number[i] = is_kept[i] ? graph_.nodes.size() : parent;
      if (is_kept[i]) graph_.nodes.emplace_back(all[i]).parent = parent;
    }
    for (uint32_t& node : graph_.node_of_stack) {
      has_own_node_.push_back(is_kept[node]);
      node = new_number[node];
    }
  }

  void add_lines() {
    std::map<std::tuple<uint32_t, model::StringId, uint32_t>, uint64_t> lines;
    for (uint32_t id = 1; id < own_.size(); ++id) {
      const model::Frame& frame = catalog_[catalog_[StackId{id}].frame];
      if (!is_shown(id) || !has_own_node_[id] || frame.line == 0) continue;
      lines[{graph_.node_of_stack[id], frame.file, frame.line}] += total_[id];
    }
    for (const auto& [at, samples] : lines) {
      const auto& [node, file, line] = at;
      graph_.nodes[node].lines.push_back({fmt::format("{}:{}", catalog_[file], line), samples});
    }
    for (FlameNode& node : graph_.nodes) {
      std::ranges::stable_sort(node.lines, std::greater(), &SampledLine::samples);
      if (node.lines.size() > kMostLines) node.lines.resize(kMostLines);
    }
  }

  const model::Catalog& catalog_;
  std::span<const uint64_t> own_;
  std::span<const uint64_t> total_;
  bool only_python_;
  FlameGraph graph_;
  std::vector<bool> has_own_node_;  // by stack
};

// `own` has the samples of each stack.
void add_graphs(std::vector<FlameGraph>& graphs, const model::Catalog& catalog,
                std::span<const uint64_t> own, bool only_steps) {
  if (own.empty()) return;
  // A stack's caller has a lower id.
  std::vector<uint64_t> total(own.begin(), own.end());
  for (uint32_t id = total.size() - 1; id > 0; --id) {
    const uint32_t parent = index_of(catalog[StackId{id}].parent);
    total[parent < id ? parent : 0] += total[id];
  }
  const bool says_more =
      !only_steps || (total[0] >= kFewestInSteps && total[0] < graphs[0].nodes[0].samples);
  if (total[0] == 0 || !says_more) return;
  for (const bool only_python : {false, true}) {
    FlameGraph graph = GraphMaker(catalog, own, total, only_python).make();
    graph.only_python = only_python;
    graph.only_steps = only_steps;
    if (!only_python || graph.nodes.size() > 1) graphs.push_back(std::move(graph));
  }
}

}  // namespace

void FlameGraphSink::on_samples(std::span<const model::Sample> samples) {
  for (const model::Sample& sample : samples) {
    if (!model::is_set(sample.event)) samples_.push_back({sample.time, sample.stack, sample.count});
  }
}

std::vector<FlameGraph> FlameGraphSink::finish(const model::Catalog& catalog,
                                               Interval steps) const {
  std::vector<uint64_t> in_all;
  for (const Sample& sample : samples_) model::at_id(in_all, sample.stack) += sample.count;
  std::vector<uint64_t> in_steps(in_all.size());
  for (const Sample& sample : samples_) {
    if (sample.time >= steps.start && sample.time < steps.end) {
      in_steps[index_of(sample.stack)] += sample.count;
    }
  }
  std::vector<FlameGraph> graphs;
  add_graphs(graphs, catalog, in_all, false);
  if (!graphs.empty()) add_graphs(graphs, catalog, in_steps, true);
  return graphs;
}

}  // namespace waveprof::analysis
