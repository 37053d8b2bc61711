#include "analysis/call_graph/call_forest.h"

#include <algorithm>

#include "model/by_id.h"

namespace waveprof::analysis {
namespace {

// The system hands out ids in rising order, so ids give the order of creation, even once they
// have wrapped around.
std::vector<uint32_t> number_threads(const model::Catalog& catalog) {
  std::vector<std::tuple<model::ProcessId, uint32_t, model::ThreadId>> order;
  for (const model::Thread& thread : catalog.all<model::Thread>()) {
    order.emplace_back(thread.process, thread.tid - catalog[thread.process].pid,
                       catalog.id_of(thread));
  }
  std::sort(order.begin(), order.end());
  std::vector<uint32_t> numbers(order.size() + 1);
  std::map<model::ProcessId, uint32_t> last_number;
  for (const auto& [process, age, thread] : order) {
    numbers[index_of(thread)] = age == 0 ? 0 : ++last_number[process];
  }
  return numbers;
}

// One row for each name. `nodes` has the node of each row of `tree`.
std::vector<CallGraphRow> flattened(const std::vector<CallGraphRow>& tree,
                                    const std::vector<CallTree::Node>& nodes,
                                    const std::vector<bool>& is_recursive, bool is_share) {
  std::vector<CallGraphRow> flat;
  std::unordered_map<std::string_view, size_t> positions;
  for (size_t i = 0; i < tree.size(); ++i) {
    const CallGraphRow& row = tree[i];
    const auto [entry, is_new] = positions.try_emplace(row.name, flat.size());
    if (is_new) flat.push_back({row.name});
    CallGraphRow& merged = flat[entry->second];
    merged.values += row.values;
    merged.self += row.self;
    if (!is_recursive[nodes[i]]) merged.total += row.total;
    if (is_share) merged.total = merged.self = merged.values.mean();
  }
  return flat;
}

}  // namespace

CallForest::Figures& CallForest::Figures::operator+=(const Figures& more) {
  values += more.values;
  weight += more.weight;
  weighted += more.weighted;
  return *this;
}

CallForest::CallForest(const model::Catalog& catalog, const CallGraphOptions& options)
    : catalog_(catalog), options_(options), thread_numbers_(number_threads(catalog)) {}

CallForest::NodeId CallForest::root(model::ThreadId thread) {
  Place place{};
  const model::ProcessId process = catalog_[thread].process;
  if (!options_.collapse_processes) {
    const bool ranked = (catalog_[process].flags & model::Process::kRanked) != 0;
    place.process = {ranked ? int64_t{catalog_[process].rank} : int64_t{1} << 32, process};
  }
  if (!options_.collapse_threads) place.thread_number = thread_numbers_[index_of(thread)];
  const auto [entry, is_new] = trees_.try_emplace(place, Tree{thread});
  if (is_new) entry->second.root = tree_.separate_child(CallTree::kRoot, 0);
  return entry->second.root;
}

CallTree::Label CallForest::label_of(std::string_view name) {
  const auto [entry, is_new] = labels_.try_emplace(name, names_.size());
  if (is_new) names_.push_back(name);
  return entry->second;
}

CallForest::NodeId CallForest::child(NodeId parent, std::string_view name) {
  return tree_.child(parent, label_of(name));
}

CallForest::NodeId CallForest::call(NodeId parent, std::string_view name) {
  const bool is_timeline = options_.shape == CallGraphOptions::Shape::kTimeline;
  return is_timeline ? tree_.separate_child(parent, label_of(name)) : child(parent, name);
}

CallForest::NodeId CallForest::node_of(model::StackId stack, NodeId top) {
  return tree_.node_of(catalog_, stack, top, [this](const model::Stack& row) {
    return label_of(catalog_[catalog_[row.frame].function]);
  });
}

CallForest::NodeId CallForest::node_of(model::ScopeId scope, NodeId top) {
  return tree_.node_of(catalog_, scope, top,
                       [this](const model::Scope& row) { return label_of(catalog_[row.name]); });
}

void CallForest::add(NodeId node, const Values& values, double weight) {
  model::at_id(figures_, node) += Figures{values, weight, values.total * weight};
}

// Also appends the node of each row to `nodes`.
std::vector<CallGraphRow> CallForest::rows(NodeId root, bool is_share,
                                           std::vector<NodeId>& nodes) const {
  std::vector<CallGraphRow> rows;
  std::vector<size_t> callers;  // the rows above this one
  tree_.walk(root, [&](NodeId node, uint32_t depth) {
    const Figures figures = node < figures_.size() ? figures_[node] : Figures();
    const double share = figures.weight > 0 ? figures.weighted / figures.weight : 0;
    const double total = is_share ? share : figures.values.total;
    callers.resize(depth);
    if (depth > 0 && !is_share) rows[callers.back()].self -= total;
    callers.push_back(rows.size());
    rows.push_back({std::string(names_[tree_.label(node)]), depth, figures.values, total, total});
    nodes.push_back(node);
    return depth < options_.max_depth;
  });
  return rows;
}

CallGraph CallForest::graph(std::string name, std::string description, Component::Kind kind) const {
  CallGraph graph{std::move(name), std::move(description), kind};
  const bool is_share = kind == Component::Kind::kPercent;
  const bool is_flat = options_.shape == CallGraphOptions::Shape::kFlat;
  const std::vector<bool> is_recursive = is_flat ? tree_.recursive_nodes() : std::vector<bool>();
  const Place* previous = nullptr;
  for (const auto& [place, tree] : trees_) {
    const model::Thread& thread = catalog_[tree.thread];
    if (previous == nullptr || previous->process != place.process) {
      const model::Process& process = catalog_[thread.process];
      const bool ranked =
          (process.flags & model::Process::kRanked) != 0 && !options_.collapse_processes;
      graph.processes.push_back({process.pid, ranked ? static_cast<int>(process.rank) : -1});
    }
    previous = &place;
    std::vector<NodeId> nodes;
    std::vector<CallGraphRow> listed = rows(tree.root, is_share, nodes);
    if (is_flat) listed = flattened(listed, nodes, is_recursive, is_share);
    graph.processes.back().threads.push_back({place.thread_number, thread.tid, std::move(listed)});
  }
  return graph;
}

}  // namespace waveprof::analysis
