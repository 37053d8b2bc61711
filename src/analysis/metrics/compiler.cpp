// From formulas to nodes. averaging.cpp has the way from there to summaries.
#include "analysis/metrics/compiler.h"

#include <algorithm>

#include "analysis/metrics/counter_needs.h"
#include "base/error.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

using Kind = Formula::Kind;

constexpr std::pair<std::string_view, Operation> kOperations[] = {
    {"+", Operation::kAdd},        {"-", Operation::kSubtract},  {"*", Operation::kMultiply},
    {"<", Operation::kLess},       {">", Operation::kLess},      {"min", Operation::kMinimum},
    {"max", Operation::kMaximum},  {"mod", Operation::kModulo},  {"floor", Operation::kFloor},
    {"ceil", Operation::kCeiling}, {"round", Operation::kRound}, {"if", Operation::kChoose},
};

struct Normalization {
  std::string_view unit;
  Formula divisor;
};

const Normalization& normalization(NormalUnit unit) {
  static const Normalization all[] = {
      {"kernel", {Kind::kNumber, "1", 1}},
      {"wave", {Kind::kName, "waves"}},
      {"cycle", {Kind::kName, "cycles"}},
      {"second",
       {Kind::kCall, "/", 0, {{Kind::kCounter, "Duration"}, {Kind::kNumber, "1e9", 1e9}}}},
  };
  return all[static_cast<size_t>(unit)];
}

}  // namespace

Term Compiler::compile(const Formula& formula, int channel) {
  switch (formula.kind) {
    case Kind::kNumber:
      return constant(formula.number);
    case Kind::kName:
      return definition(study_.catalogue.at(formula.text).formula, channel);
    case Kind::kCounter:
      if (channel == kAllChannels) return counter(formula.text);
      return counter(channel_column(formula.text, std::to_string(channel)));
    case Kind::kFact: {
      const auto found = study_.facts.find(to_lower(formula.text));
      return found != study_.facts.end() ? constant(found->second) : Term{0, {"$" + formula.text}};
    }
    case Kind::kCall:
      return call(formula, channel);
  }
  return {};
}

Term Compiler::definition(const Formula& formula, int channel) {
  const auto known = definitions_.find({&formula, channel});
  if (known != definitions_.end()) return known->second;
  return definitions_[{&formula, channel}] = compile(formula, channel);
}

Term Compiler::call(const Formula& formula, int channel) {
  const std::vector<Formula>& operands = formula.operands;
  const std::string& name = formula.text;
  if (name == "peak") return definition(study_.catalogue.at(operands[0].text).peak, channel);
  if (name == "channels") return over_channels(operands[0]);
  Term terms[3] = {compile(operands[0], channel)};
  if (name == "/") return divide(terms[0], operands[1], channel);
  if (name == "avg") return summarize(Statistic::kMean, terms[0]);
  for (size_t i = 1; i < operands.size(); ++i) terms[i] = compile(operands[i], channel);
  if (name == "first") return terms[0].available() || !terms[1].available() ? terms[0] : terms[1];
  if (name == ">") std::swap(terms[0], terms[1]);
  const auto* known = std::find_if(std::begin(kOperations), std::end(kOperations),
                                   [&](const auto& entry) { return entry.first == name; });
  return apply(known->second, terms[0], terms[1], terms[2]);
}

// The divisor's average is kept, to tell later which one was zero.
Term Compiler::divide(const Term& dividend, const Formula& divisor, int channel) {
  const Term below = compile(divisor, channel);
  Term result = apply(Operation::kDivide, dividend, below);
  if (result.available() && program_[result.node].extent != Node::Extent::kConstant) {
    divisors_[result.node] = {program_.summarize(Statistic::kMean, below.node), &divisor};
  }
  return result;
}

Term Compiler::apply(Operation operation, Term a, Term b, Term c) {
  Term result;
  bool has_summary = false;
  for (const Term* operand : {&a, &b, &c}) {
    has_summary |= program_[operand->node].extent == Node::Extent::kGroup;
    for (const std::string& name : operand->missing) {
      if (std::count(result.missing.begin(), result.missing.end(), name) > 0) continue;
      result.missing.push_back(name);
    }
  }
  if (!result.available()) return result;
  for (Term* operand : {&a, &b, &c}) {
    if (has_summary) *operand = summarize(Statistic::kMean, *operand);
  }
  return {program_.apply(operation, a.node, b.node, c.node)};
}

Term Compiler::recorded(const std::string& name) {
  const std::string own_name = study_.catalogue.architecture->own_name(name);
  const formats::Column* column = study_.workload.dispatches.find(own_name);
  if (column == nullptr) column = study_.workload.dispatches.find(name);
  if (column == nullptr) return {0, {own_name}};
  const NodeId node = program_.column(column->data());
  if (study_.columns_with_gaps.contains(column)) columns_with_gaps_.insert(node);
  return {node};
}

Term Compiler::counter(const std::string& name) {
  Term term = recorded(name);
  if (term.available()) return term;
  if (const size_t at = name.find('@'); at != std::string::npos) return counter(name.substr(0, at));
  if (!name.ends_with("_sum")) return term;
  Term sum = recorded(name.substr(0, name.rfind('_')));
  if (!sum.available()) sum = sum_of_channels(name);
  return sum.available() ? sum : term;
}

int Compiler::channel_count() const {
  const auto found = study_.facts.find("total_l2_chan");
  return found == study_.facts.end() ? 0 : static_cast<int>(found->second);
}

// Only all the channels make up the sum.
Term Compiler::sum_of_channels(const std::string& name) {
  Term sum = recorded(channel_column(name, "0"));
  if (channel_count() == 0) return {0, {name}};
  for (int channel = 1; channel < channel_count() && sum.available(); ++channel) {
    sum = apply(Operation::kAdd, sum, recorded(channel_column(name, std::to_string(channel))));
  }
  return sum;
}

Term Compiler::over_channels(const Formula& formula) {
  Term sum = definition(formula, 0);
  for (int channel = 1; channel < channel_count(); ++channel) {
    const Term term = definition(formula, channel);
    if (term.available()) sum = sum.available() ? apply(Operation::kAdd, sum, term) : term;
  }
  return sum;
}

Term Compiler::shown(const Metric& metric, int channel, bool zero_if_idle) {
  Term term = definition(metric.formula, channel);
  if (metric.is_count && study_.options.normal_unit != NormalUnit::kKernel) {
    term = divide(term, normalization(study_.options.normal_unit).divisor, kAllChannels);
  }
  if (metric.unit == "ns") {
    term = apply(Operation::kDivide, term, constant(study_.nanoseconds_per_time_unit()));
  }
  if (!zero_if_idle || !term.available()) return term;
  return {only_where(program_.apply(Operation::kOrZero, term.node), complete_rows(term.node))};
}

std::string Compiler::shown_unit(const Metric& metric) const {
  if (metric.unit == "ns") return study_.options.time_unit;
  if (!metric.is_count) return metric.unit;
  return fmt::format("{} per {}", metric.unit, normalization(study_.options.normal_unit).unit);
}

Term Compiler::peak(const Formula& formula) {
  if (formula.empty()) return constant(kNoValue);
  return summarize(Statistic::kMean, definition(formula, kAllChannels));
}

}  // namespace waveprof::metrics
