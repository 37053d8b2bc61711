#include "analysis/call_tree.h"

namespace waveprof::analysis {
namespace {

uint64_t pair_of(uint32_t high, uint32_t low) {
  return uint64_t{high} << 32 | low;
}

}  // namespace

CallTree::Node CallTree::child(Node parent, Label label) {
  const auto [entry, is_new] = children_.try_emplace(pair_of(parent, label));
  if (is_new) entry->second = separate_child(parent, label);
  return entry->second;
}

CallTree::Node CallTree::separate_child(Node parent, Label label) {
  const Node node = nodes_.size();
  nodes_.push_back({parent, label});
  Links& above = nodes_[parent];
  (above.last_child == kRoot ? above.first_child : nodes_[above.last_child].next_sibling) = node;
  above.last_child = node;
  return node;
}

template <class Id>
CallTree::Node CallTree::node_of_path(const model::Catalog& catalog, Id path, Node top,
                                      const auto& label_of) {
  Node node = top;
  std::vector<Id> unseen;
  for (; is_set(path); path = catalog[path].parent) {
    if (const auto known = paths_.find(pair_of(top, index_of(path))); known != paths_.end()) {
      node = known->second;
      break;
    }
    unseen.push_back(path);
  }
  for (; !unseen.empty(); unseen.pop_back()) {
    node = child(node, label_of(catalog[unseen.back()]));
    paths_.emplace(pair_of(top, index_of(unseen.back())), node);
  }
  return node;
}

CallTree::Node CallTree::node_of(const model::Catalog& catalog, model::StackId stack, Node top,
                                 const std::function<Label(const model::Stack&)>& label_of) {
  return node_of_path(catalog, stack, top, label_of);
}

CallTree::Node CallTree::node_of(const model::Catalog& catalog, model::ScopeId scope, Node top,
                                 const std::function<Label(const model::Scope&)>& label_of) {
  return node_of_path(catalog, scope, top, label_of);
}

void CallTree::walk(Node top, const std::function<bool(Node, uint32_t depth)>& visit) const {
  uint32_t depth = 0;
  for (Node node = nodes_[top].first_child; node != kRoot;) {
    if (visit(node, depth) && nodes_[node].first_child != kRoot) {
      node = nodes_[node].first_child;
      ++depth;
      continue;
    }
    for (; depth > 0 && nodes_[node].next_sibling == kRoot; --depth) node = parent(node);
    node = nodes_[node].next_sibling;
  }
}

std::vector<bool> CallTree::recursive_nodes() const {
  std::vector<bool> is_recursive(size());
  std::vector<Label> path;
  std::unordered_map<Label, uint32_t> times_on_path;
  walk(kRoot, [&](Node node, uint32_t depth) {
    for (; path.size() > depth; path.pop_back()) --times_on_path[path.back()];
    is_recursive[node] = times_on_path[label(node)]++ > 0;
    path.push_back(label(node));
    return true;
  });
  return is_recursive;
}

}  // namespace waveprof::analysis
