#include "analysis/operators/operator_model.h"

#include <cmath>
#include <deque>
#include <map>

#include "analysis/metrics/formula.h"
#include "analysis/operators/data_files.h"
#include "analysis/operators/input_facts.h"
#include "base/text.h"

namespace waveprof::analysis {
namespace {

using metrics::Formula;

struct Model {
  WorkClass work_class{};
  std::string type_input;
  std::vector<std::pair<std::string, Formula>> terms;  // each can use those before it
};

struct Signature {
  const Model* model = nullptr;
  std::vector<std::string> inputs;
};

class Models {
 public:
  Models() {
    const formats::YamlEntry file = read_data_file("operators/models.yaml");
    for (const formats::YamlEntry& entry : file.list()) add(entry);
  }

  const Signature* find(std::string_view name) const {
    if (name.starts_with("aten::")) name.remove_prefix(6);
    if (name.ends_with('_')) name.remove_suffix(1);
    if (const auto found = by_name_.find(name); found != by_name_.end()) return &found->second;
    for (const auto& [start, signature] : by_start_) {
      if (name.starts_with(start)) return &signature;
    }
    return nullptr;
  }

 private:
  void add(const formats::YamlEntry& entry) {
    entry.allow_only({"class", "operators", "let", "type", "flops", "bytes"});
    Model& model = models_.emplace_back();
    model.work_class = work_class_named(entry.required("class").text(), entry);
    for (const formats::YamlEntry& term : entry["let"].map()) {
      model.terms.emplace_back(term.key, metrics::parse_formula(term.text()));
    }
    if (entry["flops"]) {
      model.type_input = entry.required("type").text();
      for (const char* key : {"flops", "bytes"}) {
        model.terms.emplace_back(key, metrics::parse_formula(entry.required(key).text()));
      }
    }
    for (const formats::YamlEntry& group : entry.required("operators").map()) {
      const std::vector<std::string_view> inputs = split(group.key, " ");
      const Signature signature{&model, {inputs.begin(), inputs.end()}};
      for (const std::string_view name : split(group.text(), " ")) {
        if (name.ends_with('*')) {
          by_start_.emplace_back(name.substr(0, name.size() - 1), signature);
        } else {
          by_name_.emplace(name, signature);
        }
      }
    }
  }

  std::deque<Model> models_;
  std::map<std::string, Signature, std::less<>> by_name_;
  std::vector<std::pair<std::string, Signature>> by_start_;
};

const Signature* signature_of(std::string_view name) {
  static const Models models;
  return models.find(name);
}

// NaN is a value that is not known, and so is whatever is made from one.
class Evaluation {
 public:
  Evaluation(const Model& model, const InputFacts& facts) : facts_(facts) {
    for (const auto& [name, formula] : model.terms) terms_.emplace_back(name, value_of(formula));
  }

  std::optional<double> term(std::string_view name) const {
    for (const auto& [known, value] : terms_) {
      if (known == name) return value;
    }
    return std::nullopt;
  }

 private:
  double value_of(const Formula& formula) const {
    if (formula.kind == Formula::Kind::kNumber) return formula.number;
    if (formula.kind != Formula::Kind::kCall) {
      const std::optional<double> known = term(formula.text);
      return known ? *known : facts_[formula.text];
    }
    const std::string& function = formula.text;
    const double a = value_of(formula.operands[0]);
    if (function == "first") return std::isnan(a) ? value_of(formula.operands[1]) : a;
    if (std::isnan(a)) return a;
    if (function == "floor") return std::floor(a);
    if (function == "if") return value_of(formula.operands[a != 0 ? 1 : 2]);
    const double b = value_of(formula.operands.back());
    if (std::isnan(b)) return b;
    if (function == "+") return a + b;
    if (function == "-") return a - b;
    if (function == "*") return a * b;
    if (function == "/") return a / b;
    if (function == ">") return a > b ? 1 : 0;
    if (function == "max") return std::max(a, b);
    fail("an operator's model cannot use '{}'", function);
  }

  const InputFacts& facts_;
  std::vector<std::pair<std::string_view, double>> terms_;
};

}  // namespace

bool has_model(std::string_view name) {
  return signature_of(name) != nullptr;
}

OperatorWork work_of_operator(std::string_view name, std::string_view details) {
  OperatorWork work;
  if (!details.empty()) work.arguments = trace::parse_arguments(details);
  const Signature* signature = signature_of(name);
  if (signature == nullptr) return work;
  work.work_class = signature->model->work_class;
  const InputFacts facts(signature->inputs, work.arguments.inputs);
  const std::span<const trace::Argument> typed = facts.named(signature->model->type_input);
  if (typed.empty() || typed[0].kind != trace::Argument::Kind::kTensor) return work;
  work.type = typed[0].type;
  const Evaluation evaluation(*signature->model, facts);
  const auto term = [&](std::string_view key) { return evaluation.term(key).value_or(NAN); };
  const Demand demand{term("flops"), term("bytes")};
  // No real call comes near this, and sums of more would not fit.
  constexpr double kMost = 1e18;
  const auto is_sound = [](double amount) { return amount >= 0 && amount < kMost; };
  if (!is_sound(demand.flops) || !is_sound(demand.bytes)) return work;
  work.demand = demand;
  if (term("k") > 0) work.product = {term("batch"), term("m"), term("n"), term("k")};
  return work;
}

}  // namespace waveprof::analysis
