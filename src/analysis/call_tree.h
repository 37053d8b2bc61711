// Paths of calls, joined where they begin alike. Flame graphs, the totals of functions and ranges,
// and rocprof-sys's call graphs are all made from this tree.
//
// It holds only the shape. A user keeps its figures in a vector that is indexed by node, and
// decides what a label stands for. A path can be 100,000 calls deep, so nothing here recurses, or
// walks a path a second time.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "model/catalog.h"

namespace waveprof::analysis {

class CallTree {
 public:
  using Node = uint32_t;  // a parent's number is below its children's
  using Label = uint32_t;
  static constexpr Node kRoot = 0;

  // The child with this label, which is made if there is none.
  Node child(Node parent, Label label);
  // A child that no other call shares.
  Node separate_child(Node parent, Label label);

  // The node of a stack or a scope, under `top`. `label_of` is asked once for each row of the path
  // that is new under `top`. One tree takes stacks or scopes, not both.
  Node node_of(const model::Catalog& catalog, model::StackId stack, Node top,
               const std::function<Label(const model::Stack&)>& label_of);
  Node node_of(const model::Catalog& catalog, model::ScopeId scope, Node top,
               const std::function<Label(const model::Scope&)>& label_of);

  size_t size() const { return nodes_.size(); }
  Node parent(Node node) const { return nodes_[node].parent; }
  Label label(Node node) const { return nodes_[node].label; }

  // Turns each node's own figure into that of the node and everything under it.
  template <class Figure>
  void add_up(std::vector<Figure>& figures) const {
    figures.resize(size());
    for (Node node = size() - 1; node > kRoot; --node) figures[parent(node)] += figures[node];
  }

  // Visits what is under `top`: each node before its children, and those in the order in which
  // they were made. The children of `top` have depth 0. Returning false skips a node's children.
  void walk(Node top, const std::function<bool(Node, uint32_t depth)>& visit) const;

  // For each node, whether one above it has its label. A total that leaves those nodes out counts
  // recursion once.
  std::vector<bool> recursive_nodes() const;

 private:
  // No node has the root as its child or sibling, so there kRoot means none.
  struct Links {
    Node parent = kRoot;
    Label label = 0;
    Node first_child = kRoot;
    Node last_child = kRoot;
    Node next_sibling = kRoot;
  };

  template <class Id>
  Node node_of_path(const model::Catalog& catalog, Id path, Node top, const auto& label_of);

  std::vector<Links> nodes_{Links{}};
  std::unordered_map<uint64_t, Node> children_;  // by parent and label
  std::unordered_map<uint64_t, Node> paths_;     // by top, and stack or scope
};

}  // namespace waveprof::analysis
