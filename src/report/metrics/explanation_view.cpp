#include "report/metrics/explanation_view.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "report/metrics/numbers.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using metrics::Ingredient;

std::string render_formula(const Ingredient& ingredient) {
  if (ingredient.formula.empty()) return "";
  const std::string lines = wrap(ingredient.name + " = " + ingredient.formula, 6, terminal_width());
  return lines.substr(4);  // the first line is indented less
}

std::string render_values(const metrics::Explanation& explanation, int decimals) {
  using Align = TextTable::Align;
  TextTable table({{"", Align::kLeft}, {"Avg"}, {"Min"}, {"Max"}, {"", Align::kLeft}});
  const auto add = [&](const Ingredient& part, const std::string& unit) {
    table.add_row({part.name, fixed_number(part.average, decimals),
                   fixed_number(part.least, decimals), fixed_number(part.greatest, decimals),
                   std::isnan(part.average) ? part.why_empty : unit});
  };
  add(explanation.value, explanation.unit);
  if (!explanation.peak.formula.empty()) add(explanation.peak, explanation.unit);
  for (const Ingredient& step : explanation.steps) add(step, "");
  for (const Ingredient& input : explanation.inputs) add(input, "");
  return table.render();
}

}  // namespace

std::string render_explanation(const metrics::Explanation& explanation, const metrics::Study& study,
                               int decimals) {
  const metrics::Metric& metric = *explanation.metric;
  const size_t width = terminal_width();
  std::string text = metric.name;
  if (!explanation.unit.empty()) text += fmt::format(" ({})", printable(explanation.unit));
  text += fmt::format(" on {}\n", study.catalogue.architecture->name);
  if (!metric.about.empty()) text += wrap(metric.about + ".", 2, width);
  if (!explanation.places.empty())
    text += wrap("Shown as " + join(explanation.places, "; "), 2, width);
  text += "\n" + render_formula(explanation.value) + render_formula(explanation.peak);
  for (const Ingredient& step : explanation.steps) text += render_formula(step);
  if (study.rows.empty()) return text;
  const bool pools = study.options.averaging == metrics::Averaging::kRatioOfSums;
  return fmt::format("{}\n  Over {}, with ratios averaged {}:\n{}", text,
                     format_counted(study.rows.size(), "dispatch"),
                     pools ? "as a ratio of sums" : "dispatch by dispatch",
                     render_values(explanation, decimals));
}

}  // namespace waveprof::report
