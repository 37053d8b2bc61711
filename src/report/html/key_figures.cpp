#include <fmt/core.h>

#include "analysis/memory/memory_tables.h"
#include "analysis/operators/wording.h"
#include "base/units.h"
#include "report/html/page_data.h"

namespace waveprof::report {
namespace {

using Figures = std::vector<std::pair<std::string_view, std::string>>;

void add_step_figures(Figures& figures, const analysis::ModelRows& model,
                      const analysis::StepTimes& steps) {
  if (const std::optional<uint64_t> ns = model.unprofiled_step_ns()) {
    figures.emplace_back("Without the profiler", format_duration(*ns));
  }
  if (steps.effort.is_mostly_roofed()) {
    figures.emplace_back("Arithmetic",
                         analysis::format_flop_rate(steps.effort.flops / steps.mean_ns));
    figures.emplace_back("Of matrix peak", format_percent(steps.share_of_matrix_peak()));
    figures.emplace_back("Of the roofs, with idle time", format_percent(steps.share_of_peak()));
  }
  const analysis::Usage usage = steps.effort.usage_over(steps.mean_ns).value_or(analysis::Usage{});
  using enum model::GpuQuantity;
  for (const auto& [quantity, label] : {std::pair(kDram, "DRAM use"), {kTensor, "Tensor use"}}) {
    if (const std::optional<double> share = usage.mean(quantity)) {
      figures.emplace_back(label, fmt::format("{:.0f}%", 100 * *share));
    }
  }
}

}  // namespace

void write_key_figures(JsonWriter& json, const analysis::Summary& summary) {
  Figures figures;
  if (const analysis::StepTimes* steps = summary.model.typical_steps()) {
    add_step_figures(figures, summary.model, *steps);
  } else {
    for (const auto& [label, ns] : {std::pair("On the CPU", summary.sampled_ns),
                                    {"Threads blocked", summary.blocked_ns},
                                    {"Preempted", summary.preempted_ns}}) {
      if (ns > 0) figures.emplace_back(label, format_duration(ns));
    }
  }
  if (const analysis::GpuMemory* memory = analysis::fullest_gpu(summary)) {
    figures.emplace_back("Peak GPU memory", format_bytes(memory->peak.level.used_bytes));
  } else if (const uint64_t bytes = summary.host_peak_bytes(); bytes > 0) {
    figures.emplace_back("Peak host memory", format_bytes(bytes));
  }
  json.objects(figures, [&](const auto& figure) {
    json.field("label", figure.first);
    json.field("text", figure.second);
  });
}

}  // namespace waveprof::report
