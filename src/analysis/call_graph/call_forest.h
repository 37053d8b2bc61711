// Adds up calls by thread and path, and lays the result out as a CallGraph.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/call_graph/call_graph.h"
#include "analysis/call_tree.h"

namespace waveprof::analysis {

class CallForest {
 public:
  using NodeId = CallTree::Node;

  CallForest(const model::Catalog& catalog, const CallGraphOptions& options);

  // The unnamed node above a thread's outermost calls.
  NodeId root(model::ThreadId thread);
  NodeId child(NodeId parent, std::string_view name);
  // As child(), but in a timeline every call has a node of its own.
  NodeId call(NodeId parent, std::string_view name);
  NodeId node_of(model::StackId stack, NodeId top);
  NodeId node_of(model::ScopeId scope, NodeId top);
  // `weight` is for percentages: the time that `value` is a share of.
  void add(NodeId node, const Values& values, double weight = 0);
  // For samples, each of which counts for its callers too.
  void add_to_callers() { tree_.add_up(figures_); }

  CallGraph graph(std::string name, std::string description, Component::Kind kind) const;

 private:
  struct Figures {
    Values values;
    double weight = 0;
    double weighted = 0;

    Figures& operator+=(const Figures& more);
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

  CallTree::Label label_of(std::string_view name);
  std::vector<CallGraphRow> rows(NodeId root, bool is_share, std::vector<NodeId>& nodes) const;

  const model::Catalog& catalog_;
  CallGraphOptions options_;
  std::vector<uint32_t> thread_numbers_;
  CallTree tree_;
  std::vector<Figures> figures_;             // by node
  std::vector<std::string_view> names_{""};  // by label; 0 is that of the threads' roots
  std::unordered_map<std::string_view, CallTree::Label> labels_;
  std::map<Place, Tree> trees_;
};

}  // namespace waveprof::analysis
