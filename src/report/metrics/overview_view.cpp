#include "report/metrics/overview_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/metrics/numbers.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using Align = TextTable::Align;
using metrics::Bound;
using metrics::Figure;
using metrics::KernelVerdict;
using metrics::Overview;

constexpr size_t kIndent = 2;
constexpr size_t kBarWidth = 16;
constexpr size_t kWidthOfTwoBars = 100;
constexpr double kNotableConflicts = 0.25;

bool is_impossible(const Figure& bar) {
  return bar.share_of_peak > 1 || bar.share_of_peak < 0;
}

void add_bar(std::vector<std::string>& cells, const std::vector<Figure>& bars, size_t index) {
  if (index >= bars.size()) return cells.resize(cells.size() + 4);
  const Figure& bar = bars[index];
  cells.insert(cells.end(), {bar.label, format_bar(bar.share_of_peak, kBarWidth),
                             describe_share(bar), describe_rate(bar)});
}

std::string render_bars(const KernelVerdict& kernel) {
  const std::vector<TextTable::Column> half = {{"", Align::kLeft}, {}, {}, {"", Align::kLeft}};
  if (terminal_width() < kWidthOfTwoBars) {
    TextTable table(half);
    for (const auto* bars : {&kernel.compute_bars, &kernel.memory_bars}) {
      for (size_t i = 0; i < bars->size(); ++i) {
        std::vector<std::string> cells;
        add_bar(cells, *bars, i);
        table.add_row(std::move(cells));
      }
    }
    return table.render().substr(1);
  }
  std::vector<TextTable::Column> columns = half;
  columns.insert(columns.end(), half.begin(), half.end());
  TextTable table(columns);
  for (size_t i = 0; i < std::max(kernel.compute_bars.size(), kernel.memory_bars.size()); ++i) {
    std::vector<std::string> cells;
    add_bar(cells, kernel.compute_bars, i);
    add_bar(cells, kernel.memory_bars, i);
    table.add_row(std::move(cells));
  }
  return table.render().substr(1);  // without the empty line of titles
}

std::string render_kernel(const KernelVerdict& kernel, const Overview& overview) {
  const size_t width = std::max<size_t>(terminal_width(), 40);
  std::string text = "\n" + elide(fmt::format("[{}] {}", kernel.id, printable(kernel.name)), width);
  std::string dispatches = format_counted(kernel.dispatches, "dispatch");
  if (kernel.total_ns > 0) {
    dispatches += fmt::format(" of {}, {} of kernel time", format_duration(kernel.mean_ns),
                              format_percent(kernel.share_of_time));
  }
  text += "\n" + wrap(dispatches + describe_launches(kernel), kIndent, width);
  text += wrap(describe_bound(kernel, overview), kIndent, width) + render_bars(kernel);
  if (kernel.counted_nothing()) return text;
  text += wrap("Roofline: " + describe_roofline(kernel.roofline, overview), kIndent, width);
  text += wrap("Occupancy: " + describe_occupancy(kernel.occupancy), kIndent, width);
  const std::vector<std::string> remarks = side_remarks(kernel);
  return remarks.empty() ? text : text + wrap("Also: " + join(remarks, "; "), kIndent, width);
}

}  // namespace

std::string describe_share(const Figure& bar) {
  const char* mark = is_impossible(bar) ? "!" : bar.is_upper_bound && bar.value > 0 ? "≤" : "";
  return mark + (std::isnan(bar.share_of_peak) ? "N/A" : format_percent(bar.share_of_peak));
}

std::string describe_rate(const Figure& bar) {
  const bool is_rate = bar.unit != "%" && !std::isnan(bar.value);
  return is_rate && !bar.is_upper_bound ? with_unit(bar.value, bar.unit) : "";
}

std::string describe_roofline(const metrics::RooflinePoint& point, const Overview& overview) {
  if (std::isnan(point.gflops)) return fmt::format("N/A ({})", point.why_empty);
  if (point.gflops == 0) return "no floating-point work";
  const std::string rate_unit = overview.rate_unit();
  std::string text = (point.is_estimate ? "about " : "") + with_unit(point.gflops, rate_unit);
  if (overview.operation != "FLOP") text += " of vector work, integer or not,";
  if (std::isnan(point.intensities[0])) return text;
  text += fmt::format(" at {} {}/byte", short_number(point.intensities[0]), overview.operation);
  if (point.compute_ceiling < 0) return text;
  const metrics::Ceiling& roof = point.under_memory_roof
                                     ? overview.memory_ceilings[point.memory_ceiling]
                                     : overview.compute_ceilings[point.compute_ceiling];
  const bool may_be_cached =
      point.under_memory_roof && point.memory_ceiling == 0 && overview.has_last_cache;
  return fmt::format("{}, {}{} of the {} {} roof ({})", text, may_be_cached ? "at most " : "",
                     format_percent(point.gflops / point.attainable_gflops),
                     roof.measured ? "measured" : "theoretical", roof.label,
                     with_unit(roof.value, point.under_memory_roof ? "GB/s" : rate_unit));
}

std::string describe_occupancy(const metrics::Occupancy& occupancy) {
  std::string text = fmt::format("{} of {} waves on a compute unit",
                                 short_number(occupancy.achieved), short_number(occupancy.most));
  if (std::isnan(occupancy.allowed)) return text;
  if (occupancy.is_limited_by_grid()) {
    return fmt::format("{}; the grid has only {} for each", text, short_number(occupancy.launched));
  }
  if (occupancy.limiter.empty()) return text + "; no resource limits it";
  return fmt::format("{}; limited to {} by {}", text, short_number(occupancy.allowed),
                     occupancy.limiter);
}

std::vector<std::string> side_remarks(const KernelVerdict& kernel) {
  std::vector<std::string> remarks;
  if (kernel.conflicts_per_access >= kNotableConflicts) {
    remarks.push_back(fmt::format("bank conflicts cost {} cycles for each useful one",
                                  short_number(kernel.conflicts_per_access)));
  }
  if (kernel.is_poorly_coalesced()) {
    remarks.push_back(
        fmt::format("memory accesses are only {:.0f}% coalesced", kernel.coalescing_percent));
  }
  if (kernel.l2_read_hit_percent >= 0 && kernel.busiest.metric.starts_with("dram.") &&
      kernel.bound == Bound::kMemory) {
    remarks.push_back(fmt::format("{:.0f}% of its reads hit the L2", kernel.l2_read_hit_percent));
  }
  if (kernel.scratch_bytes > 0) {
    remarks.push_back(
        fmt::format("each thread has {} of spills or stack", format_bytes(kernel.scratch_bytes)));
  }
  return remarks;
}

// The same counters are usually missing for every kernel, so they are named once.
std::vector<std::string> describe_gaps(std::span<const KernelVerdict> kernels) {
  std::vector<std::string> gaps;
  bool has_impossible = false;
  bool has_upper_bound = false;
  for (const KernelVerdict& kernel : kernels) {
    for (const auto* bars : {&kernel.compute_bars, &kernel.memory_bars}) {
      for (const Figure& bar : *bars) {
        has_impossible |= is_impossible(bar);
        has_upper_bound |= bar.is_upper_bound && bar.value > 0;
        const std::string gap = fmt::format("N/A for {}: {}", bar.label, bar.why_empty);
        if (!bar.why_empty.empty() && std::count(gaps.begin(), gaps.end(), gap) == 0)
          gaps.push_back(gap);
      }
    }
  }
  if (has_impossible)
    gaps.emplace_back("! is impossible: the counters come from runs that differed");
  if (has_upper_bound) {
    gaps.emplace_back(
        "≤ is reached if the Infinity Cache served nothing; no counter gives its hits.");
  }
  return gaps;
}

std::string describe_launches(const KernelVerdict& kernel) {
  std::string shape = kernel.shape.empty() ? "" : ", with " + kernel.shape;
  if (!kernel.is_outlier()) return shape;
  return fmt::format("{}; set apart from the usual {}", shape, format_duration(kernel.usual_ns));
}

std::string describe_bound(const KernelVerdict& kernel, const Overview& overview) {
  const std::string busiest = kernel.busiest.describe_load();
  switch (kernel.bound) {
    case Bound::kCompute:
      return fmt::format("Compute-bound: {}.", busiest);
    case Bound::kMemory:
      return fmt::format("Memory-bound: {}.", busiest);
    case Bound::kMixed: {
      std::string loads = busiest;
      for (const Figure& unit : kernel.as_busy) loads += "; " + unit.describe_load();
      return fmt::format("No single limit: {}.", loads);
    }
    case Bound::kHeldUp:
      return "Held up by something outside its code: it ran no more instructions than usual.";
    case Bound::kNotCounted:
      return "Its bound is unknown: counters are 0 that no running kernel leaves at 0.";
    case Bound::kSmallGrid:
      return fmt::format("Bound by its small grid: {} for {} compute units.",
                         format_counted(std::ceil(kernel.workgroups), "workgroup"),
                         overview.compute_units);
    case Bound::kTooShort:
      return fmt::format("Too short to fill the GPU; the busiest unit is {}.", busiest);
    case Bound::kLatency:
      if (kernel.main_wait.value > 0) {
        return fmt::format(
            "Latency-bound: waves wait most for {} ({:.0f}%); the busiest unit is {}.",
            kernel.main_wait.label, kernel.main_wait.value, busiest);
      }
      if (std::isnan(kernel.waiting_percent))
        return fmt::format("Latency-bound: the busiest unit is {}.", busiest);
      return fmt::format("Latency-bound: waves wait {:.0f}% of the time; the busiest unit is {}.",
                         kernel.waiting_percent, busiest);
    case Bound::kUnknown:
      break;
  }
  return "Its bound is unknown, since not every unit was measured.";
}

std::string render_overview(const Overview& overview) {
  const auto paragraph = [](const std::string& text) { return wrap(text, 0, terminal_width()); };
  std::string text = paragraph(fmt::format(
      "{} on {}: {} of {}, {} in all", overview.path, overview.gpu,
      format_counted(overview.dispatch_count, "dispatch"),
      format_counted(overview.kernel_count, "kernel"), format_duration(overview.all.total_ns)));
  double share_shown = 0;
  size_t kernels_shown = 0;
  size_t dispatches_shown = 0;  // of this kernel
  const std::vector<KernelVerdict>& all = overview.kernels;
  for (size_t i = 0; i < all.size(); ++i) {
    const KernelVerdict& kernel = all[i];
    text += render_kernel(kernel, overview);
    dispatches_shown += kernel.dispatches;
    if (i + 1 < all.size() && all[i + 1].id == kernel.id) continue;
    if (const size_t others = kernel.kernel_dispatches - dispatches_shown; others > 0) {
      text += fmt::format("  {} had other shapes or durations; -d picks any.\n",
                          format_counted(others, "more dispatch"));
    }
    ++kernels_shown;
    share_shown += kernel.share_of_time / kernel.share_of_kernel;
    dispatches_shown = 0;
  }
  std::string footer;
  for (const std::string& gap : describe_gaps(all)) footer += paragraph(gap);
  if (const size_t more = overview.kernel_count - kernels_shown; more > 0) {
    footer += paragraph(
        fmt::format("{}, with {} of kernel time: --list-stats lists them, and -k picks one.",
                    format_counted(more, "more kernel"),
                    format_percent(overview.all.share_of_time - share_shown)));
  }
  return footer.empty() ? text : text + "\n" + footer;
}

}  // namespace waveprof::report
