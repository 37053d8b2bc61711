#include "report/diff_view.h"

#include <fmt/core.h>

#include "base/text.h"
#include "report/markup.h"
#include "report/table_view.h"
#include "report/terminal.h"
#include "report/top_rows.h"

namespace waveprof::report {
namespace {

using analysis::Comparison;
using analysis::Verdict;

model::ResultTable shown_table(const Comparison& comparison, bool all) {
  model::ResultTable table = comparison.table();
  table.remark.clear();  // it is shown first
  if (all) table.terminal_rows.reset();
  return table;
}

std::string conclusion(const Comparison& comparison) {
  std::vector<std::string> counts;
  for (const auto& [verdict, count] : comparison.tally()) {
    counts.push_back(fmt::format("{} {}", format_count(count), name_of(verdict)));
  }
  return fmt::format("{}: {}. {}", describe_sides(comparison), join(counts, ", "),
                     describe_limits(comparison));
}

}  // namespace

std::string describe_sides(const Comparison& comparison) {
  return fmt::format("{} against {}", format_counted(comparison.new_runs, "new run"),
                     format_counted(comparison.base_runs, "base run"));
}

std::string describe_limits(const Comparison& comparison) {
  const bool knows_noise = comparison.base_runs > 1 || comparison.new_runs > 1;
  return fmt::format("A change counts above {:g}%, in an entry with {:g}% of the time{}.",
                     comparison.limits.threshold * 100, comparison.limits.least_share * 100,
                     knows_noise ? ", beyond the noise between runs"
                                 : "; give several runs a side to tell it from noise");
}

std::string diff_text(const Comparison& comparison, size_t rows, bool all) {
  const std::string table = table_text(shown_table(comparison, all), {rows});
  std::string text = wrap(comparison.describe_outcome(), 0, terminal_width());
  text += table.empty() ? "Nothing changed that matters.\n" : "\n" + table + "\n";
  text += wrap(conclusion(comparison), 0, terminal_width());
  for (const std::string& note : comparison.notes)
    text += wrap("Note: " + note, 0, terminal_width());
  return text;
}

std::string diff_markdown(const Comparison& comparison, size_t rows, bool all) {
  const std::string table = table_markdown(shown_table(comparison, all), rows);
  std::string text = comment_text(comparison.describe_outcome()) + "\n\n" + conclusion(comparison) +
                     (table.empty() ? "\n" : "\n\n") + table;
  for (const std::string& note : comparison.notes)
    text += fmt::format("\nNote: {}\n", comment_text(note));
  return text;
}

void write_comparison(JsonWriter& json, const Comparison& comparison, size_t top) {
  json.begin_object();
  json.field("base_runs", comparison.base_runs);
  json.field("new_runs", comparison.new_runs);
  json.field("threshold_percent", comparison.limits.threshold * 100);
  json.field("min_share_percent", comparison.limits.least_share * 100);
  json.field("regressions", comparison.count(Verdict::kSlower));
  json.key("outcome");
  if (const std::optional<analysis::Difference>& outcome = comparison.outcome) {
    json.begin_object();
    json.field("name", outcome->name);
    json.field("verdict", name_of(outcome->verdict));
    json.field("base_ns", outcome->base);
    json.field("new_ns", outcome->changed);
    json.field("change_percent", outcome->change * 100);
    json.field("noise_percent", outcome->noise * 100);
    json.end_object();
  } else {
    json.null();
  }
  json.key("failures").values(comparison.failures);
  model::ResultTable entries = comparison.table();
  entries.name = "entries";
  write_top_rows(json, {entries}, top);
  json.key("notes").values(comparison.notes);
  json.end_object();
}

}  // namespace waveprof::report
