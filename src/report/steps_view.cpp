#include "report/steps_view.h"

#include <fmt/core.h>

#include "analysis/operators/wording.h"
#include "base/text.h"
#include "report/terminal.h"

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
  if (2 * steps.effort.roofed_ns < steps.effort.ns || steps.effort.roofed_ns == 0) return "";
  const std::string text = fmt::format(
      "{}, {} of the matrix peak; its operators' roofs add up to {} of the step",
      analysis::format_flop_rate(steps.effort.flops / steps.mean_ns),
      format_percent(steps.share_of_matrix_peak()), format_percent(steps.share_of_peak()));
  return wrap(text, 2, terminal_width());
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
    if (summary.gpus.size() != 1) return "";
    const analysis::GpuUse& gpu = summary.gpus[0];
    return gpu.split.compute_ns < gpu.busy_ns ? split_text(gpu.split, gpu.window_ns) : "";
  }
  std::string text = "\n" + headline(summary, *steps);
  if (summary.model.is_on_cpu) return text;
  return text + split_text(steps->split, steps->mean_ns) + peak_text(*steps);
}

}  // namespace waveprof::report
