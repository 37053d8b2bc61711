// The Compiler's summaries over dispatches.
//
// A ratio of sums is found from the formula's shape: the parts without a division by a counter are
// averaged, and the rest of the formula is applied to those averages.
#include <algorithm>

#include "analysis/metrics/compiler.h"
#include "base/error.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

constexpr NodeId kEveryRow = 0;
constexpr size_t kMostNamesInReason = 4;

std::string list_names(std::vector<std::string> names) {
  const size_t more = names.size() > kMostNamesInReason ? names.size() - kMostNamesInReason + 1 : 0;
  names.resize(names.size() - more);
  return join(names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

std::vector<NodeId> Compiler::nodes_under(NodeId root) const {
  std::vector<NodeId> nodes = {root};
  std::set<NodeId> seen = {root};
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const NodeId operand : program_[nodes[i]].operands) {
      if (seen.insert(operand).second) nodes.push_back(operand);
    }
  }
  return nodes;
}

// A node that has a value in the rows where all of the root's columns have one.
NodeId Compiler::complete_rows(NodeId root) {
  NodeId mask = kEveryRow;
  if (columns_with_gaps_.empty() || program_[root].extent != Node::Extent::kDispatch) return mask;
  for (const NodeId node : nodes_under(root)) {
    if (columns_with_gaps_.contains(node)) mask = only_where(node, mask);
  }
  return mask;
}

NodeId Compiler::only_where(NodeId node, NodeId mask) {
  return mask == kEveryRow || mask == node ? node : program_.apply(Operation::kWhere, node, mask);
}

bool Compiler::has_ratio(NodeId id) {
  const Node node = program_[id];
  if (node.kind != Node::Kind::kOperation || node.operation > Operation::kWhere) return false;
  if (const auto known = has_ratio_.find(id); known != has_ratio_.end()) return known->second;
  const bool divides = node.operation == Operation::kDivide &&
                       program_[node.operands[1]].extent == Node::Extent::kDispatch;
  return has_ratio_[id] = divides || has_ratio(node.operands[0]) || has_ratio(node.operands[1]);
}

NodeId Compiler::pooled(NodeId id, NodeId mask, std::map<NodeId, NodeId>& done) {
  const Node node = program_[id];
  if (node.extent != Node::Extent::kDispatch) return id;
  if (!has_ratio(id)) return program_.summarize(Statistic::kMean, only_where(id, mask));
  if (const auto known = done.find(id); known != done.end()) return known->second;
  const NodeId first = pooled(node.operands[0], mask, done);
  return done[id] = program_.apply(node.operation, first, pooled(node.operands[1], mask, done));
}

Term Compiler::summarize(Statistic statistic, const Term& term) {
  if (!term.available() || program_[term.node].extent != Node::Extent::kDispatch) {
    return {program_.summarize(statistic, term.node), term.missing};
  }
  if (statistic != Statistic::kMean || study_.options.averaging == Averaging::kPerDispatch) {
    return {program_.summarize(statistic, term.node)};
  }
  std::map<NodeId, NodeId> done;
  const NodeId average = pooled(term.node, complete_rows(term.node), done);
  pooled_from_[average] = term.node;
  return {average};
}

std::string Compiler::why_empty(const Term& summary, const Program::Results& results,
                                size_t group) const {
  const Architecture& chip = *study_.catalogue.architecture;
  for (const std::string& name : summary.missing) {
    if (!chip.collects(name)) return fmt::format("{} is not collected on {}", name, chip.name);
  }
  if (!summary.available()) return "needs " + list_names(summary.missing);
  std::vector<NodeId> nodes = nodes_under(summary.node);
  for (size_t i = 0, count = nodes.size(); i < count; ++i) {
    const auto source = pooled_from_.find(nodes[i]);
    if (source == pooled_from_.end()) continue;
    for (const NodeId node : nodes_under(source->second)) nodes.push_back(node);
  }
  std::vector<std::string> uneven;
  for (const NodeId node : nodes) {
    const auto divisor = divisors_.find(node);
    if (divisor != divisors_.end() && results.value(group, divisor->second.average) == 0) {
      return fmt::format("divides by zero: {} is 0", to_text(*divisor->second.formula));
    }
    if (!columns_with_gaps_.contains(node)) continue;
    for (const auto& [name, column] : study_.workload.dispatches.columns) {
      const bool is_new = std::count(uneven.begin(), uneven.end(), name) == 0;
      if (column.data() == program_[node].column && is_new) uneven.push_back(name);
    }
  }
  if (!uneven.empty()) return "no selected dispatch has " + list_names(uneven);
  return "no selected dispatch has a value";
}

}  // namespace waveprof::metrics
