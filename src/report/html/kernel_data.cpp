#include <fmt/core.h>

#include <cmath>

#include "base/kernel_name.h"
#include "base/units.h"
#include "report/html/page_data.h"
#include "report/metrics/numbers.h"
#include "report/metrics/overview_view.h"

namespace waveprof::report {
namespace {

using metrics::Bound;
using metrics::Figure;
using metrics::KernelVerdict;
using metrics::Overview;

constexpr size_t kLabelWidth = 70;

// "277 G requests", "19.0 GB". The chart's heading says that counts are those of one launch.
std::string figure_text(const Figure& figure) {
  const size_t per = figure.unit.find(" per kernel");
  if (per == std::string::npos) return with_unit(figure.value, figure.unit);
  const std::string unit = figure.unit.substr(0, per);
  const bool is_size = unit.starts_with("byte") && std::isfinite(figure.value);
  return is_size ? format_bytes(figure.value) : with_unit(figure.value, unit);
}

void write_figures(JsonWriter& json, const std::vector<Figure>& figures) {
  json.objects(figures, [&](const Figure& figure) {
    json.field("label", figure.label);
    json.field("text", figure_text(figure));
    json.field("why_empty", std::isnan(figure.value) ? figure.why_empty : "");
  });
}

void write_bars(JsonWriter& json, const std::vector<Figure>& bars) {
  json.objects(bars, [&](const Figure& bar) {
    json.field("label", bar.label);
    json.field("share", bar.share_of_peak);
    json.field("text", describe_share(bar));
    json.field("rate", describe_rate(bar));
  });
}

void write_ceilings(JsonWriter& json, const std::vector<metrics::Ceiling>& ceilings,
                    std::string_view unit) {
  json.objects(ceilings, [&](const metrics::Ceiling& ceiling) {
    json.field("label", ceiling.label);
    json.field("value", ceiling.value);
    json.field("text", with_unit(ceiling.value, unit));
    json.field("measured", ceiling.measured);
  });
}

void write_memory_chart(JsonWriter& json, const metrics::MemoryChart& chart) {
  json.begin_array();
  for (const std::vector<metrics::MemoryBox>& level : chart) {
    json.objects(level, [&](const metrics::MemoryBox& box) {
      json.field("title", box.title);
      write_figures(json.key("above"), box.above);
      write_figures(json.key("inside"), box.inside);
      write_figures(json.key("below"), box.below);
    });
  }
  json.end_array();
}

// Why the roofline cannot show the kernel, or why its roof is not what holds it back. Else "".
std::string why_roofline_misleads(const KernelVerdict& kernel) {
  const metrics::RooflinePoint& point = kernel.roofline;
  if (std::isnan(point.gflops)) return "its operations were not counted (" + point.why_empty + ")";
  if (point.gflops == 0) return "it does no floating-point work";
  if (point.intensities.empty() || !(point.intensities[0] > 0)) {
    return "no traffic to memory was counted";
  }
  switch (kernel.bound) {
    case Bound::kSmallGrid:
      return "its grid is too small to reach any roof";
    case Bound::kTooShort:
      return "it is too short to reach any roof";
    case Bound::kHeldUp:
      return "something outside its code held it up";
    case Bound::kLatency:
      return "its waves wait, and no roof holds them back";
    default:
      return "";
  }
}

void write_roofline(JsonWriter& json, const KernelVerdict& kernel, const Overview& overview) {
  const metrics::RooflinePoint& point = kernel.roofline;
  json.begin_object();
  json.field("sentence", describe_roofline(point, overview));
  json.field("why_not", why_roofline_misleads(kernel));
  json.field("gflops", point.gflops);
  json.field("rate", with_unit(point.gflops, overview.rate_unit()));
  json.key("intensities").values(point.intensities);
  json.field("compute_ceiling", point.compute_ceiling);
  json.field("memory_ceiling", point.memory_ceiling);
  json.field("under_memory_roof", point.under_memory_roof);
  json.field("attainable_gflops", point.attainable_gflops);
  json.field("attainable", with_unit(point.attainable_gflops, overview.rate_unit()));
  json.field("share_of_roof", point.gflops / point.attainable_gflops);
  json.end_object();
}

void write_kernel(JsonWriter& json, const KernelVerdict& kernel, const Overview& overview) {
  json.field("subject", readable_kernel_name(kernel.name));
  json.field("label", shorten_name(kernel.name, kLabelWidth));
  json.field("dispatches", kernel.dispatches);
  json.field("launches", describe_launches(kernel));
  json.field("total_ns", kernel.total_ns);
  json.field("mean_ns", kernel.mean_ns);
  json.field("share_of_time", kernel.share_of_time);
  json.field("bound", describe_bound(kernel, overview));
  write_bars(json.key("compute_bars"), kernel.compute_bars);
  write_bars(json.key("memory_bars"), kernel.memory_bars);
  write_roofline(json.key("roofline"), kernel, overview);
  json.field("occupancy", kernel.counted_nothing() ? "" : describe_occupancy(kernel.occupancy));
  json.key("remarks").values(side_remarks(kernel));
  json.key("gaps").values(describe_gaps({&kernel, 1}));
  write_memory_chart(json.key("memory_chart"), kernel.memory_chart);
}

}  // namespace

void write_workload(JsonWriter& json, const Overview& overview) {
  json.begin_object();
  json.field("gpu", overview.gpu);
  json.field("operation", overview.operation);
  json.field("dispatch_count", overview.dispatch_count);
  json.field("kernel_count", overview.kernel_count);
  json.field("total_ns", overview.all.total_ns);
  write_ceilings(json.key("memory_ceilings"), overview.memory_ceilings, "GB/s");
  write_ceilings(json.key("compute_ceilings"), overview.compute_ceilings, overview.rate_unit());
  json.key("kernels").objects(
      overview.kernels, [&](const KernelVerdict& kernel) { write_kernel(json, kernel, overview); });
  json.end_object();
}

}  // namespace waveprof::report
