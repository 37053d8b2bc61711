// The part of Body that finds loops.
#include <algorithm>

#include "binary/patch/body.h"

namespace waveprof::binary::patch {
namespace {

// For each node, the nodes that it has an edge to.
class Graph {
 public:
  Graph(size_t node_count, const std::vector<Edge>& edges, bool reversed)
      : last_(node_count, kNoStep) {
    for (const Edge& edge : edges) {
      const uint32_t from = reversed ? edge.to : edge.from;
      links_.push_back({reversed ? edge.from : edge.to, last_[from]});
      last_[from] = links_.size() - 1;
    }
  }

  // Appends what `root` reaches and no earlier search did, each node after its descendants.
  void search(uint32_t root, std::vector<bool>& seen, std::vector<uint32_t>& finished) {
    if (seen[root]) return;
    seen[root] = true;
    for (std::vector<uint32_t> path{root}; !path.empty();) {
      uint32_t& link = last_[path.back()];
      if (link == kNoStep) {
        finished.push_back(path.back());
        path.pop_back();
        continue;
      }
      const uint32_t next = links_[link].node;
      link = links_[link].previous;
      if (!seen[next]) path.push_back(next);
      seen[next] = true;
    }
  }

 private:
  struct Link {
    uint32_t node;
    uint32_t previous;
  };
  std::vector<uint32_t> last_;
  std::vector<Link> links_;
};

// Kosaraju's algorithm; only components with a cycle are kept.
std::vector<Loop> cyclic_components(size_t node_count, const std::vector<Edge>& edges) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(node_count);
  Graph forward(node_count, edges, false);
  for (uint32_t node = 0; node < node_count; ++node) forward.search(node, seen, order);
  seen.assign(node_count, false);
  Graph backward(node_count, edges, true);
  std::vector<Loop> loops;
  std::vector<uint32_t> members;
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    members.clear();
    backward.search(*node, seen, members);
    std::sort(members.begin(), members.end());
    if (members.size() > 1) loops.push_back({.steps = members});
  }
  std::sort(loops.begin(), loops.end(),
            [](const Loop& a, const Loop& b) { return a.steps[0] < b.steps[0]; });
  return loops;
}

}  // namespace

// Indirect jumps without a known table lead to one extra node, and that to all their targets.
std::vector<Edge> Body::all_edges() const {
  const auto any_target = static_cast<uint32_t>(steps_.size());
  std::vector<Edge> edges = jumps_;
  std::vector<bool> in_table(steps_.size());
  std::vector<bool> has_table(steps_.size());
  for (const IndirectEdge& edge : function_.indirect_edges) {
    const uint32_t to = step_starting(edge.target);
    if (edge.jump == 0 || to == kNoStep) continue;
    edges.push_back({to, step_holding(edge.jump)});
    in_table[to] = has_table[edges.back().from] = true;
  }
  for (const IndirectEdge& edge : function_.indirect_edges) {
    const uint32_t to = step_starting(edge.target);
    if (to != kNoStep && !in_table[to]) edges.push_back({to, any_target});
  }
  for (uint32_t index = 0; index < steps_.size(); ++index) {
    const Instruction& instruction = steps_[index].instruction;
    if (steps_[index].follows) edges.push_back({index, index - 1});
    if (instruction.flow == Flow::kIndirectJump && instruction.relative_at == 0 &&
        !has_table[index]) {
      edges.push_back({any_target, index});
    }
  }
  return edges;
}

std::vector<Loop> Body::outer_loops() const {
  const std::vector<Edge> edges = all_edges();
  std::vector<Loop> loops = cyclic_components(steps_.size() + 1, edges);
  std::vector<Loop*> loop_of(steps_.size() + 1);
  for (Loop& loop : loops) {
    for (const uint32_t step : loop.steps) loop_of[step] = &loop;
    std::erase(loop.steps, steps_.size());
  }
  if (loop_of[0] != nullptr) loop_of[0]->entries.push_back(0);
  for (const Edge& edge : edges) {
    Loop* from = loop_of[edge.from];
    Loop* to = loop_of[edge.to];
    if (from == to) continue;
    if (edge.to == steps_.size()) {
      // The jump that enters cannot be told from the loop's own, so all their targets are entries.
      for (const Edge& onward : edges) {
        if (to != nullptr && onward.from == edge.to && loop_of[onward.to] == to) {
          to->entries.push_back(onward.to);
        }
      }
    } else if (to != nullptr) {
      to->entries.push_back(edge.to);
    } else {
      from->exits.push_back(edge.to);
    }
  }
  for (Loop& loop : loops) {
    for (std::vector<uint32_t>* list : {&loop.entries, &loop.exits}) {
      std::sort(list->begin(), list->end());
      list->erase(std::unique(list->begin(), list->end()), list->end());
    }
  }
  // Nothing enters a cycle that is only reached by way of an exception.
  std::erase_if(loops, [](const Loop& loop) { return loop.entries.empty(); });
  return loops;
}

}  // namespace waveprof::binary::patch
