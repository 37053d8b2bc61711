// Turns the catalogue's formulas into a Program over one workload's columns. What cannot be
// computed is known here, before anything runs, along with the inputs that it lacks.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/metrics/program.h"
#include "analysis/metrics/study.h"

namespace waveprof::metrics {

struct Term {
  NodeId node = 0;
  std::vector<std::string> missing;  // counters and $facts; the node means nothing if there are any

  bool available() const { return missing.empty(); }
};

class Compiler {
 public:
  static constexpr int kAllChannels = -1;

  explicit Compiler(const Study& study) : study_(study) {}

  Term compile(const Formula& formula, int channel = kAllChannels);
  // A metric as it is shown: a count in the normal unit, a time in the time unit.
  Term shown(const Metric& metric, int channel = kAllChannels, bool zero_if_idle = false);
  std::string shown_unit(const Metric& metric) const;
  Term peak(const Formula& formula);  // as a summary; without a value if the formula is empty

  // The mean follows the study's way of averaging.
  Term summarize(Statistic statistic, const Term& term);
  Term apply(Operation operation, Term a, Term b = {}, Term c = {});
  Term constant(double number) { return {program_.constant(number)}; }

  Program::Results run(std::span<const RowList> groups) const { return program_.run(groups); }
  static double value(const Term& summary, const Program::Results& results, size_t group) {
    return summary.available() ? results.value(group, summary.node) : kNoValue;
  }
  // For a summary without a value: "needs TCC_HIT_sum", "divides by zero: ..." and so on.
  std::string why_empty(const Term& summary, const Program::Results& results, size_t group) const;

 private:
  struct Divisor {
    NodeId average;
    const Formula* formula;
  };

  Term definition(const Formula& formula, int channel);
  Term call(const Formula& formula, int channel);
  Term divide(const Term& dividend, const Formula& divisor, int channel);
  Term counter(const std::string& name);
  Term recorded(const std::string& name);
  Term sum_of_channels(const std::string& name);
  Term over_channels(const Formula& formula);
  int channel_count() const;

  NodeId complete_rows(NodeId root);
  NodeId only_where(NodeId node, NodeId mask);
  bool has_ratio(NodeId node);
  NodeId pooled(NodeId node, NodeId mask, std::map<NodeId, NodeId>& done);
  std::vector<NodeId> nodes_under(NodeId root) const;

  const Study& study_;
  Program program_;
  std::map<std::pair<const Formula*, int>, Term> definitions_;
  std::map<NodeId, Divisor> divisors_;  // by the division
  std::map<NodeId, NodeId> pooled_from_;
  std::map<NodeId, bool> has_ratio_;
  std::set<NodeId> columns_with_gaps_;
};

}  // namespace waveprof::metrics
