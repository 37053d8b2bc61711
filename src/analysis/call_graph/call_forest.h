// Adds up calls by thread and path, and lays the result out as a CallGraph.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/call_graph/call_graph.h"

namespace waveprof::analysis {

class CallForest {
 public:
  using NodeId = uint32_t;

  CallForest(const model::Catalog& catalog, const CallGraphOptions& options);

  // The unnamed node above a thread's outermost calls.
  NodeId root(model::ThreadId thread);
  NodeId child(NodeId parent, std::string_view name);
  // As child(), but in a timeline every call has a node of its own.
  NodeId call(NodeId parent, std::string_view name);
  // `weight` is for percentages: the time that `value` is a share of.
  void add(NodeId node, const Moments& values, double weight = 0);

  CallGraph graph(std::string name, std::string description, Component::Kind kind) const;

 private:
  struct Node {
    std::string_view name;
    Moments calls;
    double weight = 0;
    double weighted = 0;
    std::vector<NodeId> children;
  };
  struct Place {
    std::pair<int64_t, model::ProcessId> process;  // in order of rank
    uint32_t thread_number;
    auto operator<=>(const Place&) const = default;
  };
  struct Tree {
    model::ThreadId thread;
    NodeId root;
  };
  using ChildKey = std::pair<NodeId, std::string_view>;
  struct ChildHash {
    size_t operator()(const ChildKey& key) const {
      return std::hash<std::string_view>()(key.second) * 31 + key.first;
    }
  };

  NodeId new_node(NodeId parent, std::string_view name);
  std::vector<CallGraphRow> rows(NodeId root, bool is_share) const;

  const model::Catalog& catalog_;
  CallGraphOptions options_;
  std::vector<uint32_t> thread_numbers_;
  std::vector<Node> nodes_;
  std::unordered_map<ChildKey, NodeId, ChildHash> children_;
  std::map<Place, Tree> trees_;
};

}  // namespace waveprof::analysis
