// Many formulas as one graph, in which equal subexpressions are one node.
//
// A node is a constant, a value for each dispatch, or a summary: one number for a group of
// dispatches. The graph is built on one thread; run() uses all of them, and gives the same result
// whatever their number.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "analysis/metrics/column_math.h"

namespace waveprof::metrics {

using NodeId = uint32_t;
using RowList = std::vector<uint32_t>;

enum class Statistic : uint8_t {
  kMean,
  kLeast,
  kGreatest,
  kDeviation,
  kLowerQuartile,
  kMedian,
  kUpperQuartile,
};

struct Node {
  enum class Kind : uint8_t { kConstant, kColumn, kOperation, kStatistic };
  enum class Extent : uint8_t { kConstant, kDispatch, kGroup };

  Kind kind = Kind::kConstant;
  Extent extent = Extent::kConstant;
  Operation operation{};
  Statistic statistic{};
  NodeId operands[3] = {};  // always earlier nodes; unused ones are node 0, a constant
  double number = 0;
  const double* column = nullptr;
};

class Program {
 public:
  Program() { constant(0); }

  NodeId constant(double number);
  NodeId column(const double* values);
  // The operands must not mix values for each dispatch with summaries.
  NodeId apply(Operation operation, NodeId a, NodeId b = 0, NodeId c = 0);
  NodeId summarize(Statistic statistic, NodeId source);

  const Node& operator[](NodeId id) const { return nodes_[id]; }

  // Calls of value() take any node that is not a value for each dispatch.
  class Results {
   public:
    double value(size_t group, NodeId node) const { return values_[group * width_ + slots_[node]]; }

   private:
    friend class Program;
    size_t width_ = 0;
    std::vector<uint32_t> slots_;
    std::vector<double> values_;
  };
  Results run(std::span<const RowList> groups) const;

 private:
  NodeId add(const Node& node);

  std::vector<Node> nodes_;
  std::map<std::tuple<uint32_t, NodeId, NodeId, NodeId, uint64_t>, NodeId> known_;
};

}  // namespace waveprof::metrics
