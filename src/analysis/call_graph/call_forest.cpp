#include "analysis/call_graph/call_forest.h"

#include <algorithm>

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

std::vector<CallGraphRow> flattened(const std::vector<CallGraphRow>& tree, bool is_share) {
  std::vector<CallGraphRow> flat;
  std::unordered_map<std::string_view, size_t> positions;
  std::vector<size_t> path;
  std::vector<uint32_t> times_on_path;
  for (const CallGraphRow& row : tree) {
    for (; path.size() > row.depth; path.pop_back()) --times_on_path[path.back()];
    const auto [entry, is_new] = positions.try_emplace(row.name, flat.size());
    if (is_new) flat.push_back({row.name});
    times_on_path.resize(flat.size());
    CallGraphRow& merged = flat[entry->second];
    merged.calls.add(row.calls);
    merged.self += row.self;
    if (times_on_path[entry->second]++ == 0) merged.total += row.total;
    if (is_share) merged.total = merged.self = merged.calls.mean();
    path.push_back(entry->second);
  }
  return flat;
}

}  // namespace

void Moments::add(double value, uint64_t times) {
  add({times, value * times, value * value * times, value, value});
}

void Moments::add(const Moments& other) {
  count += other.count;
  sum += other.sum;
  squares += other.squares;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

double Moments::variance() const {
  return count < 2 || min == max ? 0 : std::max(0.0, (squares - sum * mean()) / (count - 1));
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
  const auto [entry, is_new] = trees_.try_emplace(place, thread, nodes_.size());
  if (is_new) nodes_.emplace_back();
  return entry->second.root;
}

CallForest::NodeId CallForest::new_node(NodeId parent, std::string_view name) {
  nodes_[parent].children.push_back(nodes_.size());
  nodes_.push_back({name});
  return nodes_.size() - 1;
}

CallForest::NodeId CallForest::child(NodeId parent, std::string_view name) {
  const auto [entry, is_new] = children_.try_emplace({parent, name});
  if (is_new) entry->second = new_node(parent, name);
  return entry->second;
}

CallForest::NodeId CallForest::call(NodeId parent, std::string_view name) {
  const bool is_timeline = options_.shape == CallGraphOptions::Shape::kTimeline;
  return is_timeline ? new_node(parent, name) : child(parent, name);
}

void CallForest::add(NodeId node, const Moments& values, double weight) {
  nodes_[node].calls.add(values);
  nodes_[node].weight += weight;
  nodes_[node].weighted += values.sum * weight;
}

std::vector<CallGraphRow> CallForest::rows(NodeId root, bool is_share) const {
  std::vector<CallGraphRow> rows;
  std::vector<std::pair<NodeId, int64_t>> pending{{root, -1}};
  while (!pending.empty()) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    const Node& node = nodes_[id];
    double self = node.calls.sum;
    for (size_t i = node.children.size(); i-- > 0 && depth < options_.max_depth;) {
      pending.emplace_back(node.children[i], depth + 1);
      self -= nodes_[node.children[i]].calls.sum;
    }
    if (id == root) continue;
    const double share = node.weight > 0 ? node.weighted / node.weight : 0;
    rows.push_back({std::string(node.name), static_cast<uint32_t>(depth), node.calls,
                    is_share ? share : node.calls.sum, is_share ? share : self});
  }
  return options_.shape == CallGraphOptions::Shape::kFlat ? flattened(rows, is_share) : rows;
}

CallGraph CallForest::graph(std::string name, std::string description, Component::Kind kind) const {
  CallGraph graph{std::move(name), std::move(description), kind};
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
    graph.processes.back().threads.push_back(
        {place.thread_number, thread.tid, rows(tree.root, kind == Component::Kind::kPercent)});
  }
  return graph;
}

}  // namespace waveprof::analysis
