#include "analysis/metrics/program.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/parallel.h"

namespace waveprof::metrics {
namespace {

using Kind = Node::Kind;
using Extent = Node::Extent;

constexpr size_t kBlockRows = 512;      // a batch's intermediate values then stay in the cache
constexpr size_t kSourcesInBatch = 16;  // neighbours in a table, which share most of their terms
constexpr size_t kKeptInBatch = 2;      // sources whose values are all held, for quantiles

// A value for each dispatch, and the statistics that are taken of it.
struct Source {
  NodeId node;
  std::vector<NodeId> statistics;
  bool needs_all_values = false;
};

double apply_once(Operation operation, double a, double b, double c) {
  double result = 0;
  apply_to_columns(operation, &a, &b, &c, &result, 1);
  return result;
}

// Interpolates between neighbours. Values before `settled` are known to be the smallest.
double quantile(std::vector<double>& values, double share, size_t& settled) {
  const double place = share * static_cast<double>(values.size() - 1);
  const auto rank = static_cast<size_t>(place);
  const auto at = values.begin() + rank;
  std::nth_element(values.begin() + (settled <= rank ? settled : 0), at, values.end());
  settled = rank;
  if (place == rank) return *at;
  return *at + (place - rank) * (*std::min_element(at + 1, values.end()) - *at);
}

double deviation(const std::vector<double>& values, double mean) {
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double statistic_of(Statistic statistic, const Totals& totals, std::vector<double>& values,
                    size_t& settled) {
  if (totals.count == 0) return kNoValue;
  if (totals.least == totals.greatest) return statistic == Statistic::kDeviation ? 0 : totals.least;
  switch (statistic) {
    case Statistic::kMean:
      return totals.sum / totals.count;
    case Statistic::kLeast:
      return totals.least;
    case Statistic::kGreatest:
      return totals.greatest;
    case Statistic::kDeviation:
      return deviation(values, totals.sum / totals.count);
    case Statistic::kLowerQuartile:
      return quantile(values, 0.25, settled);
    case Statistic::kMedian:
      return quantile(values, 0.5, settled);
    case Statistic::kUpperQuartile:
      return quantile(values, 0.75, settled);
  }
  return kNoValue;
}

// One thread's work: a few sources, and the nodes under them, a block of rows at a time.
class Batch {
 public:
  Batch(const Program& program, std::span<const Source> sources, size_t most_rows)
      : program_(program), sources_(sources), block_rows_(std::min(most_rows, kBlockRows)) {
    for (const Source& source : sources) source_steps_.push_back(add_step(source.node));
    scratch_.resize(steps_.size() * block_rows_);
    for (size_t i = 0; i < steps_.size(); ++i) {
      steps_[i].values = scratch_of(i);
      const Node& node = *steps_[i].node;
      if (node.kind == Kind::kConstant) std::fill_n(scratch_of(i), block_rows_, node.number);
    }
  }

  template <class Store>
  void summarize(std::span<const uint32_t> rows, Store store) {
    std::vector<Totals> totals(sources_.size());
    std::vector<std::vector<double>> kept(sources_.size());
    for (size_t done = 0; done < rows.size(); done += block_rows_) {
      const size_t count = std::min(block_rows_, rows.size() - done);
      compute(rows.subspan(done, count));
      for (size_t i = 0; i < sources_.size(); ++i) {
        const double* values = steps_[source_steps_[i]].values;
        add_to_totals(values, count, totals[i]);
        if (!sources_[i].needs_all_values) continue;
        kept[i].reserve(rows.size());
        kept[i].insert(kept[i].end(), values, values + count);
      }
    }
    for (size_t i = 0; i < sources_.size(); ++i) {
      if (totals[i].count < kept[i].size()) {
        std::erase_if(kept[i], [](double value) { return std::isnan(value); });
      }
      size_t settled = 0;
      for (const NodeId id : sources_[i].statistics) {
        store(id, statistic_of(program_[id].statistic, totals[i], kept[i], settled));
      }
    }
  }

 private:
  struct Step {
    const Node* node;
    size_t operands[3] = {};
    const double* values = nullptr;
  };

  double* scratch_of(size_t step) { return &scratch_[step * block_rows_]; }

  size_t add_step(NodeId id) {
    if (const auto known = step_of_.find(id); known != step_of_.end()) return known->second;
    Step step{&program_[id]};
    for (size_t i = 0; step.node->kind == Kind::kOperation && i < std::size(step.operands); ++i) {
      step.operands[i] = add_step(step.node->operands[i]);
    }
    steps_.push_back(step);
    return step_of_[id] = steps_.size() - 1;
  }

  void compute(std::span<const uint32_t> rows) {
    const bool is_run = rows.back() - rows.front() + 1 == rows.size();
    for (size_t i = 0; i < steps_.size(); ++i) {
      Step& step = steps_[i];
      const Node& node = *step.node;
      double* const result = scratch_of(i);
      if (node.kind == Kind::kOperation) {
        apply_to_columns(node.operation, steps_[step.operands[0]].values,
                         steps_[step.operands[1]].values, steps_[step.operands[2]].values, result,
                         rows.size());
      } else if (node.kind == Kind::kColumn) {
        step.values = is_run ? node.column + rows.front() : result;
        for (size_t row = 0; !is_run && row < rows.size(); ++row)
          result[row] = node.column[rows[row]];
      }
    }
  }

  const Program& program_;
  std::span<const Source> sources_;
  size_t block_rows_;
  std::vector<Step> steps_;
  std::map<NodeId, size_t> step_of_;
  std::vector<size_t> source_steps_;
  std::vector<double> scratch_;
};

std::vector<Source> find_sources(const std::vector<Node>& nodes) {
  std::vector<Source> sources;
  std::map<NodeId, size_t> places;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (nodes[id].kind != Kind::kStatistic) continue;
    const auto [place, is_new] = places.try_emplace(nodes[id].operands[0], sources.size());
    if (is_new) sources.push_back({place->first});
    Source& source = sources[place->second];
    source.statistics.push_back(id);
    source.needs_all_values |= nodes[id].statistic >= Statistic::kDeviation;
  }
  return sources;
}

std::vector<std::span<const Source>> split_into_batches(std::span<const Source> sources) {
  std::vector<std::span<const Source>> batches;
  while (!sources.empty()) {
    size_t count = 0;
    for (size_t kept = 0;
         count < std::min(sources.size(), kSourcesInBatch) && kept < kKeptInBatch;) {
      kept += sources[count++].needs_all_values ? 1 : 0;
    }
    batches.push_back(sources.first(count));
    sources = sources.subspan(count);
  }
  return batches;
}

}  // namespace

NodeId Program::add(const Node& node) {
  const uint32_t kind = static_cast<uint32_t>(node.kind) << 16 |
                        static_cast<uint32_t>(node.operation) << 8 |
                        static_cast<uint32_t>(node.statistic);
  const uint64_t content = node.kind == Kind::kColumn ? reinterpret_cast<uintptr_t>(node.column)
                                                      : std::bit_cast<uint64_t>(node.number);
  const auto [place, is_new] = known_.try_emplace(
      {kind, node.operands[0], node.operands[1], node.operands[2], content}, nodes_.size());
  if (is_new) nodes_.push_back(node);
  return place->second;
}

NodeId Program::constant(double number) {
  return add({.number = number});
}

NodeId Program::column(const double* values) {
  return add({.kind = Kind::kColumn, .extent = Extent::kDispatch, .column = values});
}

NodeId Program::apply(Operation operation, NodeId a, NodeId b, NodeId c) {
  const Extent extent = std::max({nodes_[a].extent, nodes_[b].extent, nodes_[c].extent});
  if (extent == Extent::kConstant) {
    return constant(apply_once(operation, nodes_[a].number, nodes_[b].number, nodes_[c].number));
  }
  const bool commutes = operation == Operation::kAdd || operation == Operation::kMultiply;
  if (commutes && b < a) std::swap(a, b);
  return add({Kind::kOperation, extent, operation, {}, {a, b, c}});
}

NodeId Program::summarize(Statistic statistic, NodeId source) {
  if (nodes_[source].extent == Extent::kDispatch) {
    return add({Kind::kStatistic, Extent::kGroup, {}, statistic, {source}});
  }
  if (statistic != Statistic::kDeviation) return source;
  return apply(Operation::kWhere, constant(0), source);
}

Program::Results Program::run(std::span<const RowList> groups) const {
  Results results;
  for (const Node& node : nodes_) {
    results.slots_.push_back(node.extent == Extent::kDispatch ? 0 : results.width_++);
  }
  results.values_.resize(groups.size() * results.width_);
  const auto slot = [&](size_t group, NodeId id) -> double& {
    return results.values_[group * results.width_ + results.slots_[id]];
  };
  size_t most_rows = 1;
  for (const RowList& rows : groups) most_rows = std::max(most_rows, rows.size());

  const std::vector<Source> sources = find_sources(nodes_);
  const std::vector<std::span<const Source>> batches = split_into_batches(sources);
  parallel_for(batches.size(), [&](size_t index) {
    Batch batch(*this, batches[index], most_rows);
    for (size_t group = 0; group < groups.size(); ++group) {
      batch.summarize(groups[group], [&](NodeId id, double value) { slot(group, id) = value; });
    }
  });
  for (size_t group = 0; group < groups.size(); ++group) {
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      const Node& node = nodes_[id];
      if (node.kind == Kind::kConstant) slot(group, id) = node.number;
      if (node.kind != Kind::kOperation || node.extent != Extent::kGroup) continue;
      slot(group, id) = apply_once(node.operation, slot(group, node.operands[0]),
                                   slot(group, node.operands[1]), slot(group, node.operands[2]));
    }
  }
  return results;
}

}  // namespace waveprof::metrics
