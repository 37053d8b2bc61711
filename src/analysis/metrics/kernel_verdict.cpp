#include "analysis/metrics/kernel_verdict.h"

#include <algorithm>
#include <cmath>

#include "analysis/metrics/compiler.h"
#include "base/error.h"

namespace waveprof::metrics {
namespace {

// A unit this close to its peak is taken to be the bound.
constexpr double kBusyShare = 0.6;
// DRAM sustains only about four fifths of its own.
constexpr double kBusyDramShare = 0.5;
// Filling and draining a GPU takes a few microseconds.
constexpr double kShortKernelNs = 10'000;

constexpr std::string_view kOccupancy = "occupancy.waves";
constexpr std::pair<std::string_view, double KernelVerdict::*> kDetails[] = {
    {"launch.workgroups", &KernelVerdict::workgroups},
    {"lds.conflicts_per_access", &KernelVerdict::conflicts_per_access},
    {"memory.coalescing", &KernelVerdict::coalescing_percent},
    {"l1.bandwidth", &KernelVerdict::l1_bandwidth},
    {"l2.bandwidth", &KernelVerdict::l2_bandwidth},
    {"dram.bandwidth", &KernelVerdict::dram_bandwidth},
    {"launch.scratch", &KernelVerdict::scratch_bytes},
    {"wave.dependency_share", &KernelVerdict::waiting_percent},
};

// The inputs' averages for each group of dispatches.
class Averages {
 public:
  Averages(const Study& study, std::span<const RowList> groups)
      : catalogue_(study.catalogue), compiler_(study) {
    for (const std::string& name : verdict_inputs(catalogue_)) {
      const Metric& metric = catalogue_.at(name);
      terms_[name] = {compiler_.summarize(Statistic::kMean, compiler_.shown(metric)),
                      compiler_.peak(metric.peak), compiler_.peak(metric.measured_peak)};
    }
    results_ = compiler_.run(groups);
  }

  void choose_group(size_t group) { group_ = group; }

  double value(std::string_view name) const { return part(name, &Terms::average); }
  double peak(std::string_view name) const { return part(name, &Terms::peak); }

  Ceiling ceiling(const Row& row) const {
    const double measured = part(row.metric, &Terms::measured_peak);
    return {row.label, measured > 0 ? measured : peak(row.metric), measured > 0};
  }

  Figure figure(const Row& row) const {
    Figure figure{row.label, row.metric, compiler_.shown_unit(catalogue_.at(row.metric)),
                  value(row.metric), value(row.metric) / peak(row.metric)};
    const Terms& terms = terms_.at(row.metric);
    if (std::isnan(figure.value) || !terms.peak.available()) {
      const Term& empty = std::isnan(figure.value) ? terms.average : terms.peak;
      figure.why_empty = compiler_.why_empty(empty, results_, group_);
    }
    return figure;
  }

  std::vector<Figure> figures(const Rows& rows) const {
    std::vector<Figure> all;
    all.reserve(rows.size());
    for (const Row& row : rows) all.push_back(figure(row));
    return all;
  }

 private:
  struct Terms {
    Term average, peak, measured_peak;
  };

  double part(std::string_view name, Term Terms::* which) const {
    const auto found = terms_.find(name);
    return found == terms_.end() ? kNoValue
                                 : Compiler::value(found->second.*which, results_, group_);
  }

  const Catalogue& catalogue_;
  Compiler compiler_;
  std::map<std::string, Terms, std::less<>> terms_;
  Program::Results results_;
  size_t group_ = 0;
};

RooflinePoint place_on_roofline(const Catalogue& catalogue, const Averages& averages) {
  if (catalogue.roofline_rate.empty() || catalogue.memory_roofs.empty()) {
    return {.gflops = kNoValue, .why_empty = "this chip's catalogue has no roofline"};
  }
  const Figure rate = averages.figure({"", catalogue.roofline_rate});
  RooflinePoint point{.gflops = rate.value, .why_empty = rate.why_empty};
  for (const Row& level : catalogue.memory_roofs) {
    const double bandwidth = averages.value(level.metric);
    point.intensities.push_back(bandwidth > 0 ? point.gflops / bandwidth : kNoValue);
  }
  double busiest = 0;
  point.attainable_gflops = kNoValue;
  for (const Row& pipeline : catalogue.compute_roofs) {
    const double ceiling = averages.ceiling(pipeline).value;
    if (!(averages.value(pipeline.metric) / ceiling > busiest)) continue;
    busiest = averages.value(pipeline.metric) / ceiling;
    point.compute_ceiling = static_cast<int>(&pipeline - catalogue.compute_roofs.data());
    point.attainable_gflops = ceiling;
  }
  const double slope = point.intensities[0] * averages.ceiling(catalogue.memory_roofs[0]).value;
  point.under_memory_roof = slope < point.attainable_gflops;
  if (point.under_memory_roof) point.attainable_gflops = slope;
  return point;
}

Occupancy find_occupancy(const Catalogue& catalogue, const Averages& averages) {
  Occupancy occupancy{averages.value(kOccupancy), kNoValue, averages.peak(kOccupancy)};
  for (const Row& resource : catalogue.occupancy_limits) {
    const double allowed = averages.value(resource.metric);
    if (std::isnan(allowed) || allowed >= occupancy.allowed) continue;
    occupancy.allowed = std::fmin(allowed, occupancy.most);
    if (allowed < occupancy.most) occupancy.limiter = resource.label;
  }
  return occupancy;
}

void find_bound(KernelVerdict& verdict, double compute_units) {
  bool sees_all = true;
  bool in_memory = false;
  verdict.busiest = {.value = kNoValue, .share_of_peak = kNoValue};
  for (const auto* bars : {&verdict.compute_bars, &verdict.memory_bars}) {
    for (const Figure& bar : *bars) {
      sees_all &= !std::isnan(bar.share_of_peak);
      if (std::isnan(bar.share_of_peak) || bar.share_of_peak <= verdict.busiest.share_of_peak)
        continue;
      verdict.busiest = bar;
      in_memory = bars == &verdict.memory_bars;
    }
  }
  const bool in_dram = verdict.busiest.metric.starts_with("dram.");
  if (verdict.busiest.share_of_peak >= (in_dram ? kBusyDramShare : kBusyShare)) {
    verdict.bound = in_memory ? Bound::kMemory : Bound::kCompute;
  } else if (verdict.workgroups > 0 && verdict.workgroups < compute_units) {
    verdict.bound = Bound::kSmallGrid;
  } else if (sees_all) {
    verdict.bound = verdict.mean_ns < kShortKernelNs ? Bound::kTooShort : Bound::kLatency;
  }
}

void judge(KernelVerdict& verdict, const Catalogue& catalogue, const Averages& averages,
           double compute_units) {
  verdict.compute_bars = averages.figures(catalogue.compute_bars);
  verdict.memory_bars = averages.figures(catalogue.memory_bars);
  verdict.roofline = place_on_roofline(catalogue, averages);
  verdict.occupancy = find_occupancy(catalogue, averages);
  for (const auto& [name, field] : kDetails) verdict.*field = averages.value(name);
  for (const std::vector<ChartBox>& level : catalogue.memory_chart) {
    std::vector<MemoryBox>& boxes = verdict.memory_chart.emplace_back();
    for (const ChartBox& box : level) {
      boxes.push_back({box.title, averages.figures(box.above), averages.figures(box.inside),
                       averages.figures(box.below)});
    }
  }
  find_bound(verdict, compute_units);
}

}  // namespace

std::vector<std::string> verdict_inputs(const Catalogue& catalogue) {
  std::vector<std::string> names = {std::string(kOccupancy), catalogue.roofline_rate};
  for (const auto& [name, field] : kDetails) names.emplace_back(name);
  std::vector<const Rows*> lists = {&catalogue.compute_bars, &catalogue.memory_bars,
                                    &catalogue.occupancy_limits, &catalogue.memory_roofs,
                                    &catalogue.compute_roofs};
  for (const std::vector<ChartBox>& level : catalogue.memory_chart) {
    for (const ChartBox& box : level)
      lists.insert(lists.end(), {&box.above, &box.inside, &box.below});
  }
  for (const Rows* rows : lists) {
    for (const Row& row : *rows) names.push_back(row.metric);
  }
  std::erase_if(names, [&](const std::string& name) { return catalogue.find(name) == nullptr; });
  return names;
}

Overview make_overview(const Study& study, size_t most_kernels) {
  if (!study.has_metrics()) fail("{} has no hardware counters", study.workload.path);
  const Catalogue& catalogue = study.catalogue;
  const std::string model = study.workload.system.get("gpu_model");
  const std::string& chip = catalogue.architecture->name;
  const auto units = study.facts.find("cu_per_gpu");
  Overview overview{study.workload.path, model.empty() ? chip : fmt::format("{} ({})", model, chip),
                    units == study.facts.end() ? kNoValue : units->second, study.rows.size()};
  std::vector<RowList> groups;
  for (size_t id = 0; id < study.kernels.size(); ++id) {
    const TopKernel& kernel = study.kernels[id];
    if (!kernel.selected) continue;
    overview.all.total_ns += kernel.total;
    overview.all.share_of_time += kernel.share;
    if (++overview.kernel_count > most_kernels) continue;
    overview.kernels.push_back(
        {id, kernel.name, kernel.rows.size(), kernel.total, kernel.mean, kernel.share});
    groups.push_back(study.measured(kernel.rows));
  }
  overview.all.dispatches = study.rows.size();
  overview.all.mean_ns = overview.all.total_ns / static_cast<double>(study.rows.size());
  groups.push_back(study.measured(study.rows));

  Averages averages(study, groups);
  for (size_t i = 0; i < groups.size(); ++i) {
    averages.choose_group(i);
    KernelVerdict& verdict = i < overview.kernels.size() ? overview.kernels[i] : overview.all;
    judge(verdict, catalogue, averages, overview.compute_units);
  }
  for (const Row& row : catalogue.memory_roofs)
    overview.memory_ceilings.push_back(averages.ceiling(row));
  for (const Row& row : catalogue.compute_roofs)
    overview.compute_ceilings.push_back(averages.ceiling(row));
  return overview;
}

}  // namespace waveprof::metrics
