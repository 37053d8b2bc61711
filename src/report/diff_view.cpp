#include "report/diff_view.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "report/markup.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using analysis::Comparison;
using analysis::Difference;
using analysis::Verdict;
using Cells = std::vector<std::string>;

std::string format_value(const Difference& entry, double value) {
  return entry.kind == analysis::EntryKind::kMetric ? fmt::format("{:.4g}", value)
                                                    : format_duration(value);
}

Cells cells_of(const Difference& entry) {
  const bool has_unit = entry.kind == analysis::EntryKind::kMetric && !entry.unit.empty();
  return {std::string(name_of(entry.verdict)),
          std::isnan(entry.change) ? "-" : fmt::format("{:+.1f}%", entry.change * 100),
          std::isnan(entry.noise) ? "-" : "±" + format_percent(entry.noise),
          format_value(entry, entry.base),
          format_value(entry, entry.changed),
          std::string(name_of(entry.kind)),
          has_unit ? fmt::format("{} [{}]", entry.name, entry.unit) : entry.name};
}

std::vector<Cells> shown_rows(const Comparison& comparison, size_t rows, bool all) {
  std::vector<Cells> shown;
  for (const Difference& entry : comparison.entries) {
    if (shown.size() < rows && (all || entry.matters())) shown.push_back(cells_of(entry));
  }
  return shown;
}

std::string conclusion(const Comparison& comparison) {
  std::vector<std::string> counts;
  for (int index = 0; index <= static_cast<int>(Verdict::kSame); ++index) {
    const size_t count = comparison.count(Verdict{index});
    if (count > 0)
      counts.push_back(fmt::format("{} {}", format_count(count), name_of(Verdict{index})));
  }
  const bool knows_noise = comparison.base_runs > 1 || comparison.new_runs > 1;
  return fmt::format(
      "{} against {}: {}. A change counts above {:g}%, in an entry with {:g}% of the time{}.",
      format_counted(comparison.new_runs, "new run"),
      format_counted(comparison.base_runs, "base run"), join(counts, ", "),
      comparison.limits.threshold * 100, comparison.limits.least_share * 100,
      knows_noise ? ", beyond the noise between runs"
                  : "; give several runs a side to tell it from noise");
}

// In a comment on a pull request, links, mentions and emoji are markup too.
std::string markdown_text(std::string_view text) {
  return backslashed(text, "\\`*_[]<>|&~$#@!:");
}

}  // namespace

std::string diff_text(const Comparison& comparison, size_t rows, bool all) {
  using Align = TextTable::Align;
  TextTable table({{"Verdict", Align::kLeft},
                   {"Change"},
                   {"Noise"},
                   {"Base"},
                   {"New"},
                   {"Kind", Align::kLeft},
                   {"Name", Align::kLeftElided}});
  const std::vector<Cells> shown = shown_rows(comparison, rows, all);
  for (const Cells& cells : shown) table.add_row(cells);
  std::string text = shown.empty() ? "Nothing changed that matters.\n" : table.render() + "\n";
  text += wrap(conclusion(comparison), 0, terminal_width());
  for (const std::string& note : comparison.notes)
    text += wrap("Note: " + note, 0, terminal_width());
  return text;
}

std::string diff_markdown(const Comparison& comparison, size_t rows, bool all) {
  constexpr size_t kWidestName = 120;
  std::string text = conclusion(comparison) + "\n";
  std::vector<Cells> shown = shown_rows(comparison, rows, all);
  if (!shown.empty()) {
    text +=
        "\n| Verdict | Change | Noise | Base | New | Kind | Name |\n| --- | ---: | ---: | ---: | "
        "---: | --- | --- |\n";
  }
  for (Cells& cells : shown) {
    cells.back() = markdown_text(elide(cells.back(), kWidestName));
    text += fmt::format("| {} |\n", join(cells, " | "));
  }
  for (const std::string& note : comparison.notes)
    text += fmt::format("\nNote: {}\n", markdown_text(note));
  return text;
}

void write_comparison(JsonWriter& json, const Comparison& comparison, size_t rows) {
  json.begin_object();
  json.field("base_runs", comparison.base_runs);
  json.field("new_runs", comparison.new_runs);
  json.field("threshold_percent", comparison.limits.threshold * 100);
  json.field("min_share_percent", comparison.limits.least_share * 100);
  json.field("regressions", comparison.count(Verdict::kSlower));
  json.key("entries").objects(first_of(comparison.entries, rows), [&](const Difference& entry) {
    json.field("kind", name_of(entry.kind));
    json.field("name", entry.name);
    json.field("unit", entry.unit);
    json.field("base", entry.base);
    json.field("new", entry.changed);
    json.field("change_percent", entry.change * 100);
    json.field("noise_percent", entry.noise * 100);
    json.field("share_percent", entry.share * 100);
    json.field("verdict", name_of(entry.verdict));
  });
  json.key("notes").values(comparison.notes);
  json.end_object();
}

}  // namespace waveprof::report
