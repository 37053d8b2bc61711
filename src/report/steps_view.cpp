#include "report/steps_view.h"

#include <fmt/core.h>

#include <map>

#include "analysis/operators/wording.h"
#include "base/text.h"
#include "report/terminal.h"
#include "report/usage_view.h"

namespace waveprof::report {
namespace {

using analysis::StepTimes;
using analysis::Summary;

// Less than this of a step is not worth its words.
constexpr double kLeastShare = 0.001;

std::string split_text(const analysis::BusySplit& split, uint64_t whole_ns) {
  const std::pair<const char*, uint64_t> parts[] = {
      {"compute", split.compute_ns},
      {"exposed communication", split.communication_ns},
      {"exposed copies", split.copy_ns},
      {"idle", whole_ns - std::min(whole_ns, split.busy_ns())}};
  std::vector<std::string> words;
  for (const auto& [name, ns] : parts) {
    const double share = 1.0 * ns / whole_ns;
    if (share < kLeastShare) continue;
    words.push_back(fmt::format("{} {} ({})", name, format_duration(ns), format_percent(share)));
  }
  return wrap(join(words, ", "), 2, terminal_width());
}

std::string peak_text(const StepTimes& steps) {
  if (!steps.effort.is_mostly_roofed()) return "";
  const std::string text = fmt::format(
      "{}, {} of the matrix peak; its operators' roofs add up to {} of the step",
      analysis::format_flop_rate(steps.effort.flops / steps.mean_ns),
      format_percent(steps.share_of_matrix_peak()), format_percent(steps.share_of_peak()));
  return wrap(text, 2, terminal_width());
}

std::string path_text(const analysis::CriticalPath& path) {
  constexpr double kLeastNamedShare = 0.01;
  std::map<std::string_view, uint64_t> of_kind;
  uint64_t whole_ns = 0;
  for (const analysis::PathRow& row : path.rows) {
    of_kind[row.kind] += row.step_ns;
    whole_ns += row.step_ns;
  }
  std::vector<std::pair<std::string_view, uint64_t>> kinds(of_kind.begin(), of_kind.end());
  std::ranges::stable_sort(kinds, std::greater(), [](const auto& each) { return each.second; });
  std::vector<std::string> words;
  for (const auto& [kind, ns] : kinds) {
    const double share = 1.0 * ns / whole_ns;
    if (share >= kLeastNamedShare)
      words.push_back(fmt::format("{} {}", kind, format_percent(share)));
  }
  return words.empty() ? "" : wrap("critical path: " + join(words, ", "), 2, terminal_width());
}

std::string unprofiled_text(const analysis::ModelRows& model) {
  const std::optional<uint64_t> ns = model.unprofiled_step_ns();
  if (!ns) return "";
  const double added = 1 / model.critical_path.unprofiled_share - 1;
  return wrap(fmt::format("about {} without the profiler, which adds {:.0f}%", format_duration(*ns),
                          100 * added),
              2, terminal_width());
}

std::string headline(const Summary& summary, const StepTimes& steps) {
  std::string text = "A step takes " + format_duration(steps.median_ns);
  if (!summary.gpus.empty() && !summary.gpus[0].name.empty()) {
    text += " on " + printable(summary.gpus[0].name);
  }
  text += steps.count > 1 ? fmt::format(": the median of {}, found by {}",
                                        format_count(steps.count), steps.found_by)
                          : ": the one that is marked";
  const uint64_t before_ns = steps.start - std::min(steps.start, summary.start);
  if (summary.paused_ns == 0 && summary.start != 0 && before_ns > steps.median_ns) {
    text += fmt::format(", after {} of start-up", format_duration(before_ns));
  }
  return wrap(text, 0, terminal_width());
}

}  // namespace

std::string steps_text(const Summary& summary) {
  const StepTimes* steps = summary.model.typical_steps();
  if (steps == nullptr) {
    if (summary.gpus.size() != 1) return usage_text(summary);
    const analysis::GpuUse& gpu = summary.gpus[0];
    const bool has_parts = gpu.split.compute_ns < gpu.busy_ns;
    return (has_parts ? split_text(gpu.split, gpu.window_ns) : "") + usage_text(summary);
  }
  std::string text = "\n" + headline(summary, *steps);
  if (summary.model.is_on_cpu) return text;
  return text + split_text(steps->split, steps->mean_ns) + peak_text(*steps) + usage_text(summary) +
         unprofiled_text(summary.model) + path_text(summary.model.critical_path);
}

}  // namespace waveprof::report
