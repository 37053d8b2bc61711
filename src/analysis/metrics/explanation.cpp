#include "analysis/metrics/explanation.h"

#include <algorithm>
#include <cmath>
#include <forward_list>

#include "analysis/metrics/compiler.h"
#include "analysis/metrics/counter_needs.h"
#include "base/error.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

using Kind = Formula::Kind;

struct Subject {
  const Metric* metric;
  int channel = Compiler::kAllChannels;
  bool zero_if_idle = false;
};

void for_each_row(const std::vector<Block>& blocks,
                  const std::function<void(const std::string&, const Table&, const Row&)>& visit) {
  for (const Block& block : blocks) {
    for (const Table& table : block.tables) {
      for (const Row& row : table.rows) {
        const std::string id = fmt::format("{}.{}", block.id, table.id);
        visit(table.per_channel ? id : fmt::format("{}.{}", id, row.index), table, row);
      }
    }
  }
}

std::vector<Subject> find_subjects(const Catalogue& catalogue, const std::string& word) {
  if (const Metric* metric = catalogue.find(to_lower(word))) return {{metric}};
  std::vector<Subject> subjects;
  const auto add = [&](const std::string&, const Table& table, const Row& row) {
    const Metric* metric = &catalogue.at(row.metric);
    const auto is_same = [&](const Subject& known) { return known.metric == metric; };
    if (std::any_of(subjects.begin(), subjects.end(), is_same)) return;
    const int channel =
        table.chosen_channels.empty() ? Compiler::kAllChannels : *table.chosen_channels.begin();
    subjects.push_back({metric, channel, row.zero_if_idle});
  };
  for_each_row(catalogue.blocks, [&](const std::string& id, const Table& table, const Row& row) {
    if (to_lower(row.label) == to_lower(word)) add(id, table, row);
  });
  if (subjects.empty()) for_each_row(select_blocks(catalogue, {word}), add);
  if (subjects.empty()) fail_usage("block {} has no metrics to explain", word);
  return subjects;
}

class Explainer {
 public:
  Explainer(const Study& study, const Subject& subject)
      : study_(study), subject_(subject), compiler_(study) {}

  Explanation explain() {
    const Metric& metric = *subject_.metric;
    Explanation result{&metric, compiler_.shown_unit(metric)};
    for_each_row(study_.catalogue.blocks,
                 [&](const std::string& id, const Table& table, const Row& row) {
                   if (row.metric != metric.name) return;
                   result.places.push_back(
                       fmt::format("{} {}", id, table.per_channel ? table.title : row.label));
                 });
    add(metric.name, to_text(metric.formula),
        compiler_.shown(metric, subject_.channel, subject_.zero_if_idle));
    add("peak", metric.peak.empty() ? "" : to_text(metric.peak), compiler_.peak(metric.peak));
    walk(metric.formula, false);
    walk(metric.peak, false);
    evaluate();
    result.value = parts_[0].ingredient;
    result.peak = parts_[1].ingredient;
    for (size_t i = 2; i < parts_.size(); ++i) {
      const Ingredient& ingredient = parts_[i].ingredient;
      (ingredient.formula.empty() ? result.inputs : result.steps).push_back(ingredient);
    }
    return result;
  }

 private:
  struct Part {
    Ingredient ingredient;
    Term average, least, greatest;
  };

  bool add(const std::string& name, const std::string& formula, const Term& term) {
    if (!names_.insert(name).second) return false;
    parts_.push_back({{name, formula},
                      compiler_.summarize(Statistic::kMean, term),
                      compiler_.summarize(Statistic::kLeast, term),
                      compiler_.summarize(Statistic::kGreatest, term)});
    return true;
  }

  // Under channels(), each part is shown added up over the channels, as it is used.
  Term compile(const Formula& formula, bool over_channels) {
    if (!over_channels) return compiler_.compile(formula, subject_.channel);
    return compiler_.compile(sums_.emplace_front(Formula{Kind::kCall, "channels", 0, {formula}}));
  }

  std::string counter_name(const std::string& counter, bool over_channels) const {
    std::string own = study_.catalogue.architecture->own_name(counter);
    if (over_channels) return channel_column(own, "*");
    if (subject_.channel == Compiler::kAllChannels) return own;
    return channel_column(own, std::to_string(subject_.channel));
  }

  void walk(const Formula& formula, bool over_channels) {
    const bool is_peak = formula.kind == Kind::kCall && formula.text == "peak";
    if (formula.kind == Kind::kCounter) {
      add(counter_name(formula.text, over_channels), "", compile(formula, over_channels));
    } else if (formula.kind == Kind::kFact) {
      add(to_text(formula), "", compile(formula, false));
    } else if (formula.kind == Kind::kName || is_peak) {
      const Metric& metric = study_.catalogue.at(is_peak ? formula.operands[0].text : formula.text);
      const Formula& inner = is_peak ? metric.peak : metric.formula;
      if (add(to_text(formula), to_text(inner), compile(formula, over_channels))) {
        walk(inner, over_channels);
      }
    } else {
      for (const Formula& operand : formula.operands) {
        walk(operand, over_channels || formula.text == "channels");
      }
    }
  }

  void evaluate() {
    const RowList rows = study_.measured(study_.rows);
    const Program::Results results = compiler_.run({&rows, 1});
    for (auto& [ingredient, average, least, greatest] : parts_) {
      ingredient.average = Compiler::value(average, results, 0);
      ingredient.least = Compiler::value(least, results, 0);
      ingredient.greatest = Compiler::value(greatest, results, 0);
      if (!std::isnan(ingredient.average)) continue;
      ingredient.why_empty = compiler_.why_empty(average, results, 0);
    }
  }

  const Study& study_;
  Subject subject_;
  std::forward_list<Formula> sums_;  // the compiler refers to them
  Compiler compiler_;
  std::set<std::string> names_;
  std::vector<Part> parts_;
};

}  // namespace

std::vector<Explanation> explain(const Study& study, const std::string& word) {
  std::vector<Explanation> explanations;
  for (const Subject& subject : find_subjects(study.catalogue, word)) {
    explanations.push_back(Explainer(study, subject).explain());
  }
  return explanations;
}

}  // namespace waveprof::metrics
