#include "trace/link/graph_edges.h"

#include <algorithm>
#include <map>
#include <set>

#include "formats/process_trace.h"

namespace waveprof::trace {
namespace {

// From a node to those that it waits for.
using Edges = std::set<std::pair<uint64_t, uint64_t>>;

struct Node {
  SpanId launch;
  uint64_t id;
  WorkId work;
  StreamId stream;

  auto operator<=>(const Node&) const = default;
};

void link_launch(const Edges& edges, std::span<const Node> nodes,
                 SpillVector<Dependency>& dependencies) {
  for (const Node& waiter : nodes) {
    std::vector<uint64_t> open{waiter.id};
    std::set<uint64_t> passed;
    while (!open.empty()) {
      const uint64_t id = open.back();
      open.pop_back();
      for (auto edge = edges.lower_bound({id, 0}); edge != edges.end() && edge->first == id;
           ++edge) {
        const auto awaited = std::ranges::lower_bound(nodes, edge->second, {}, &Node::id);
        if (awaited == nodes.end() || awaited->id != edge->second) {
          if (passed.insert(edge->second).second) open.push_back(edge->second);
        } else if (awaited->stream != waiter.stream) {
          dependencies.push_back({waiter.launch, waiter.work, awaited->work});
        }
      }
    }
  }
}

}  // namespace

void link_graph_edges(const Catalog& catalog, const Store& store, std::span<const WorkLinks> links,
                      SpillVector<Dependency>& dependencies) {
  std::map<ProcessId, Edges> edges;
  for (const Wait& wait : store.waits) {
    if (wait.kind != Wait::Kind::kNodeForNode) continue;
    edges[owner_of(catalog, wait)].emplace(wait.correlation, wait.event_correlation);
  }
  if (edges.empty()) return;
  SpillVector<Node> nodes;
  const auto add = [&](const auto& work) {
    const WorkId id = store.id_of(work);
    const SpanId launch = links[index_of(id)].launch;
    if (work.graph_node != 0 && is_set(launch)) {
      nodes.emplace_back(launch, work.graph_node, id, work.stream);
    }
  };
  std::ranges::for_each(store.kernels, add);
  std::ranges::for_each(store.copies, add);
  std::ranges::sort(nodes);
  for (std::span<const Node> rest = nodes; !rest.empty();) {
    const std::span<const Node> launched =
        std::ranges::equal_range(rest, rest[0].launch, {}, &Node::launch);
    rest = rest.subspan(launched.size());
    const auto is_elsewhere = [&](const Node& node) { return node.stream != launched[0].stream; };
    if (std::ranges::none_of(launched, is_elsewhere)) continue;
    link_launch(edges[owner_of(catalog, store[launched[0].launch])], launched, dependencies);
  }
}

}  // namespace waveprof::trace
