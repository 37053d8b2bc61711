// The columns of a comparison. Their keys are documented in docs/diff.md, and stay.
#include <fmt/core.h>

#include <cmath>

#include "analysis/diff/comparison.h"
#include "base/units.h"
#include "model/result_table.h"

namespace waveprof::analysis {
namespace {

using enum model::Unit;

std::string name_with_unit(const Difference& entry) {
  const bool has_unit = entry.kind == EntryKind::kMetric && !entry.unit.empty();
  return has_unit ? fmt::format("{} [{}]", entry.name, entry.unit) : entry.name;
}

std::string change_text(const Difference& entry) {
  return std::isnan(entry.change) ? "-" : fmt::format("{:+.1f}%", entry.change * 100);
}

std::string noise_text(const Difference& entry) {
  return std::isnan(entry.noise) ? "-" : "±" + format_percent(entry.noise);
}

auto in_percent(double Difference::* share) {
  return [share](const Difference& entry) { return entry.*share * 100; };
}

// Each row has its own unit.
auto amount_text(double (Difference::*amount)() const) {
  return [amount](const Difference& entry) {
    const double value = (entry.*amount)();
    return entry.kind == EntryKind::kMetric ? fmt::format("{:.4g}", value) : format_duration(value);
  };
}

}  // namespace

std::string Comparison::describe_outcome() const {
  std::string text;
  for (const std::string& failure : failures) text += fmt::format("A run failed: {}. ", failure);
  if (!outcome) return text + "The runs have no time in common to compare.";
  const std::map<std::string_view, std::string_view> subjects{
      {kStepEntry, "A step"},
      {kDurationEntry, "The run"},
      {kWithoutStartUpEntry, "Without its start-up, the run"},
      {kGpuTimeEntry, "The GPU's work"}};
  const std::string_view subject = subjects.at(outcome->name);
  const bool is_slower = outcome->changed > outcome->base;
  const double factor =
      is_slower ? outcome->changed / outcome->base : outcome->base / outcome->changed;
  const std::string verdict =
      outcome->matters() ? fmt::format("is {:.2f}x {}", factor, is_slower ? "slower" : "faster")
      : outcome->verdict == Verdict::kNoise
          ? "differs by no more than the noise, " + noise_text(*outcome)
          : "takes about as long";
  return text + fmt::format("{} {}: {} to {} ({}).", subject, verdict,
                            format_duration(outcome->base), format_duration(outcome->changed),
                            change_text(*outcome));
}

model::ResultTable Comparison::table() const {
  using Row = Difference;
  const bool has_steps = outcome && outcome->base_step_ns;
  model::ResultTable table = model::make_table<Row>(
      "entries", fmt::format("Runs: {} new against {} base", new_runs, base_runs), entries,
      {{"name", "Name", kKernelName, &Row::name, 0, name_with_unit},
       {"verdict", "Verdict", kVerdict, [](const Row& row) { return name_of(row.verdict); }},
       {"change_percent", "Change", kPlain, in_percent(&Row::change), 0, change_text},
       {"noise_percent", "Noise", kPlain, in_percent(&Row::noise), 0, noise_text},
       {"share_percent", "", kPlain, in_percent(&Row::share)},
       {"base", "Base", kPlain, &Row::base, 0, amount_text(&Row::compared_base)},
       {"new", "New", kPlain, &Row::changed, 0, amount_text(&Row::compared_new)},
       {"base_step_ns", "", kPlain, &Row::base_step_ns},
       {"new_step_ns", "", kPlain, &Row::changed_step_ns},
       {"", has_steps ? "In" : "", kWord,
        [](const Row& row) { return row.base_step_ns ? "a step" : "the run"; }},
       {"unit", "", kWord, &Row::unit},
       {"kind", "Kind", kWord, [](const Row& row) { return name_of(row.kind); }}});
  table.remark = describe_outcome();
  std::vector<size_t>& that_matter = table.terminal_rows.emplace();
  for (size_t row = 0; row < entries.size(); ++row) {
    if (entries[row].matters()) that_matter.push_back(row);
  }
  return table;
}

}  // namespace waveprof::analysis
