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
constexpr double kNotableConflicts = 0.25;

void add_bar(std::vector<std::string>& cells, const std::vector<Figure>& bars, size_t index) {
  if (index >= bars.size()) return cells.resize(cells.size() + 4);
  const Figure& bar = bars[index];
  const bool is_rate = bar.unit != "%" && !std::isnan(bar.value);
  const std::string share =
      std::isnan(bar.share_of_peak) ? "N/A" : format_percent(bar.share_of_peak);
  cells.insert(cells.end(), {bar.label, format_bar(bar.share_of_peak, kBarWidth),
                             (bar.share_of_peak > 1 || bar.share_of_peak < 0 ? "!" : "") + share,
                             is_rate ? with_unit(bar.value, bar.unit) : ""});
}

std::string render_bars(const KernelVerdict& kernel) {
  const std::vector<TextTable::Column> half = {{"", Align::kLeft}, {}, {}, {"", Align::kLeft}};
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

std::string describe_roofline(const metrics::RooflinePoint& point, const Overview& overview) {
  if (std::isnan(point.gflops)) return fmt::format("N/A ({})", point.why_empty);
  if (point.gflops == 0) return "no floating-point work";
  std::string text = with_unit(point.gflops, "GFLOP/s");
  if (std::isnan(point.intensities[0])) return text;
  text += fmt::format(" at {} FLOP/byte", short_number(point.intensities[0]));
  if (point.compute_ceiling < 0) return text;
  const metrics::Ceiling& roof = point.under_memory_roof
                                     ? overview.memory_ceilings[0]
                                     : overview.compute_ceilings[point.compute_ceiling];
  return fmt::format("{}, {} of the {} {} roof ({})", text,
                     format_percent(point.gflops / point.attainable_gflops),
                     roof.measured ? "measured" : "theoretical", roof.label,
                     with_unit(roof.value, point.under_memory_roof ? "GB/s" : "GFLOP/s"));
}

std::string describe_occupancy(const metrics::Occupancy& occupancy) {
  std::string text = fmt::format("{} of {} waves on a compute unit",
                                 short_number(occupancy.achieved), short_number(occupancy.most));
  if (std::isnan(occupancy.allowed)) return text;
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
  if (kernel.scratch_bytes > 0) {
    remarks.push_back(
        fmt::format("each thread has {} of spills or stack", format_bytes(kernel.scratch_bytes)));
  }
  return remarks;
}

std::string render_kernel(const KernelVerdict& kernel, const Overview& overview) {
  const size_t width = std::max<size_t>(terminal_width(), 40);
  std::string text = "\n" + elide(fmt::format("[{}] {}", kernel.id, printable(kernel.name)), width);
  text += fmt::format("\n  {}", format_counted(kernel.dispatches, "dispatch"));
  if (kernel.total_ns > 0) {
    text += fmt::format(" of {}, {} of kernel time", format_duration(kernel.mean_ns),
                        format_percent(kernel.share_of_time));
  }
  text += "\n" + wrap(describe_bound(kernel, overview), kIndent, width) + render_bars(kernel);
  text += wrap("Roofline: " + describe_roofline(kernel.roofline, overview), kIndent, width);
  text += wrap("Occupancy: " + describe_occupancy(kernel.occupancy), kIndent, width);
  const std::vector<std::string> remarks = side_remarks(kernel);
  return remarks.empty() ? text : text + wrap("Also: " + join(remarks, "; "), kIndent, width);
}

// The same counters are usually missing for every kernel, so they are named once.
std::string render_gaps(const Overview& overview) {
  std::vector<std::string> gaps;
  bool has_impossible = false;
  for (const KernelVerdict& kernel : overview.kernels) {
    for (const auto* bars : {&kernel.compute_bars, &kernel.memory_bars}) {
      for (const Figure& bar : *bars) {
        has_impossible |= bar.share_of_peak > 1 || bar.share_of_peak < 0;
        const std::string gap = fmt::format("N/A for {}: {}", bar.label, bar.why_empty);
        if (!bar.why_empty.empty() && std::count(gaps.begin(), gaps.end(), gap) == 0)
          gaps.push_back(gap);
      }
    }
  }
  if (has_impossible)
    gaps.emplace_back("! is impossible: the counters come from runs that differed");
  std::string text;
  for (const std::string& gap : gaps) text += printable(gap) + "\n";
  return text;
}

}  // namespace

std::string describe_bound(const KernelVerdict& kernel, const Overview& overview) {
  const std::string busiest = fmt::format("{} at {} of peak", kernel.busiest.label,
                                          format_percent(kernel.busiest.share_of_peak));
  switch (kernel.bound) {
    case Bound::kCompute:
      return fmt::format("Compute-bound: {}.", busiest);
    case Bound::kMemory:
      return fmt::format("Memory-bound: {}.", busiest);
    case Bound::kSmallGrid:
      return fmt::format("Bound by its small grid: {} for {} compute units.",
                         format_counted(std::ceil(kernel.workgroups), "workgroup"),
                         overview.compute_units);
    case Bound::kTooShort:
      return fmt::format("Too short to fill the GPU; the busiest unit is {}.", busiest);
    case Bound::kLatency:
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
  std::string text = fmt::format(
      "{} on {}: {} of {}, {} in all\n", printable(overview.path), printable(overview.gpu),
      format_counted(overview.dispatch_count, "dispatch"),
      format_counted(overview.kernel_count, "kernel"), format_duration(overview.all.total_ns));
  double share_shown = 0;
  for (const KernelVerdict& kernel : overview.kernels) {
    text += render_kernel(kernel, overview);
    share_shown += kernel.share_of_time;
  }
  std::string footer = render_gaps(overview);
  if (const size_t more = overview.kernel_count - overview.kernels.size(); more > 0) {
    footer +=
        fmt::format("{}, with {} of kernel time: --list-stats lists them, and -k picks one.\n",
                    format_counted(more, "more kernel"),
                    format_percent(overview.all.share_of_time - share_shown));
  }
  return footer.empty() ? text : text + "\n" + footer;
}

}  // namespace waveprof::report
