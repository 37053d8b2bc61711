#include "analysis/diff/runs.h"

#include <cmath>

#include "analysis/metrics/kernel_verdict.h"
#include "analysis/metrics/study.h"
#include "base/error.h"
#include "trace/open.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostKernels = 50;

void add_metrics(const metrics::KernelVerdict& kernel, RunMeasures& measures) {
  const auto add = [&](const metrics::Figure& figure, std::string_view label) {
    if (!std::isfinite(figure.value)) return;
    const std::string name = fmt::format("{} of {}", label, kernel.name);
    measures[{EntryKind::kMetric, name}] = {.value = figure.value,
                                            .share = kernel.share_of_time,
                                            .unit = figure.unit,
                                            .can_regress = false};
  };
  std::vector<metrics::Figure> figures = kernel.compute_bars;
  figures.insert(figures.end(), kernel.memory_bars.begin(), kernel.memory_bars.end());
  for (const std::vector<metrics::MemoryBox>& level : kernel.memory_chart) {
    for (const metrics::MemoryBox& box : level) {
      for (const auto* side : {&box.above, &box.inside, &box.below})
        figures.insert(figures.end(), side->begin(), side->end());
    }
  }
  for (const metrics::Figure& figure : figures) add(figure, figure.metric);
  add({.unit = "GFLOP/s", .value = kernel.roofline.gflops}, "arithmetic rate");
  add({.unit = "waves", .value = kernel.occupancy.achieved}, "occupancy");
}

RunMeasures measure_workload(const std::string& path) {
  const metrics::Study study = metrics::open_study(path);
  Summary summary;
  for (const metrics::TopKernel& kernel : study.kernels) {
    summary.kernels.push_back(
        {.name = kernel.name, .durations = model::Durations::of(kernel.total)});
  }
  RunMeasures measures = measures_of(summary);
  if (!study.has_metrics() || study.rows.empty()) return measures;
  for (const metrics::KernelVerdict& kernel : make_overview(study, kMostKernels).kernels)
    add_metrics(kernel, measures);
  return measures;
}

std::vector<RunMeasures> measure(const std::vector<std::string>& paths,
                                 std::vector<std::string>& notes) {
  std::vector<RunMeasures> runs;
  for (const std::string& path : paths) {
    if (formats::holds_workload(path)) {
      runs.push_back(measure_workload(path));
    } else {
      trace::Recording source = trace::open({path});
      const Summary summary = summarize(source);
      if (!summary.complete)
        notes.push_back(fmt::format("{} is incomplete, so its times may be too small", path));
      runs.push_back(measures_of(summary));
    }
    if (runs.back().empty()) fail("{} has nothing to compare", path);
  }
  return runs;
}

}  // namespace

Comparison compare_runs(const std::vector<std::string>& base,
                        const std::vector<std::string>& changed, DiffLimits limits) {
  std::vector<std::string> notes;
  const std::vector<RunMeasures> base_runs = measure(base, notes);
  Comparison comparison = compare(base_runs, measure(changed, notes), limits);
  comparison.notes = std::move(notes);
  return comparison;
}

}  // namespace waveprof::analysis
