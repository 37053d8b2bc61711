#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "analysis/summary/ranks.h"
#include "base/files.h"
#include "base/text.h"
#include "report/summary_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using analysis::Summary;
using analysis::Timing;
using Align = TextTable::Align;

constexpr size_t kScreenRows = 20;
constexpr size_t kMostNotes = 8;

// A column that only some tables have.
struct Extra {
  std::string title;
  std::string (*cell)(const Timing& timing, uint64_t table_total) = nullptr;
};

std::string titled(std::string_view title, size_t shown, size_t all) {
  return all > shown ? fmt::format("{} ({} of {})", title, shown, format_count(all))
                     : std::string(title);
}

std::string timing_table(std::string_view title, const std::vector<Timing>& timings, size_t rows,
                         const Extra& extra) {
  if (timings.empty()) return "";
  uint64_t total = 0;
  for (const Timing& timing : timings) total += timing.total_ns;
  TextTable table({{"  Total"},
                   {extra.title},
                   {"    Calls"},
                   {"   Mean"},
                   {"    Max"},
                   {titled(title, rows, timings.size()), Align::kLeftElided}});
  for (const Timing& timing : first_of(timings, rows)) {
    table.add_row({format_duration(timing.outermost_ns()), extra.cell(timing, total),
                   format_count(timing.calls),
                   format_duration(static_cast<double>(timing.total_ns) / timing.calls),
                   format_duration(timing.max_ns), timing.name});
  }
  return "\n" + table.render();
}

std::string share_cell(const Timing& timing, uint64_t total) {
  return format_percent(static_cast<double>(timing.total_ns) / total);
}

std::string rate_cell(const Timing& timing, uint64_t /*total*/) {
  if (timing.bytes == 0 || timing.total_ns == 0) return "-";
  return format_bytes(timing.bytes * 1e9 / timing.total_ns) + "/s";
}

std::string duration_or_dash(uint64_t nanoseconds) {
  return nanoseconds > 0 ? format_duration(nanoseconds) : "-";
}

std::string gpu_cell(const Timing& timing, uint64_t /*total*/) {
  return duration_or_dash(timing.gpu_ns);
}

std::string min_cell(const Timing& timing, uint64_t /*total*/) {
  return format_duration(timing.min_ns);
}

std::string self_cell(const Timing& timing, uint64_t /*total*/) {
  return format_duration(timing.self_ns);
}

std::string function_table(const Summary& summary, size_t rows) {
  if (summary.functions.empty()) return "";
  const std::string title =
      summary.sample_event.empty() ? "CPU functions" : "Functions by " + summary.sample_event;
  TextTable table({{"   Self"},
                   {"    Total"},
                   {fmt::format("{} ({})", title, format_counted(summary.samples, "sample")),
                    Align::kLeftElided},
                   {"Where", Align::kLeftElided}});
  const double samples = summary.samples;
  for (const analysis::SampledFunction& function : first_of(summary.functions, rows)) {
    if (function.self_samples == 0) break;
    table.add_row(
        {format_percent(function.self_samples / samples),
         format_percent(function.total_samples / samples), function.name,
         function.hottest_line().empty() ? function.module : file_name(function.hottest_line())});
  }
  return "\n" + table.render();
}

// Those that wait least come first, since the others wait for them.
std::string rank_table(const Summary& summary, size_t rows) {
  if (summary.ranks.size() < 2) return "";
  std::vector<analysis::RankUse> ranks = summary.ranks;
  std::stable_sort(ranks.begin(), ranks.end(), [](const auto& a, const auto& b) {
    return std::pair(a.complete, a.waiting_ns()) < std::pair(b.complete, b.waiting_ns());
  });
  TextTable table({{"   Rank"},
                   {" Duration"},
                   {" GPU busy"},
                   {" In MPI"},
                   {"In NCCL"},
                   {titled("Hosts", rows, ranks.size()), Align::kLeftElided}});
  for (const analysis::RankUse& rank : first_of(ranks, rows)) {
    table.add_row({std::to_string(rank.rank), format_duration(rank.duration_ns()),
                   duration_or_dash(rank.gpu_busy_ns), duration_or_dash(rank.mpi_ns),
                   duration_or_dash(rank.collective_ns),
                   rank.complete ? rank.host : rank.host + " (did not finish)"});
  }
  std::string text = "\n" + table.render();
  if (const std::optional<analysis::Imbalance> imbalance = analysis::imbalance_of(ranks)) {
    text += fmt::format(
        "  Imbalance costs {} ({}); the straggler is rank {}. Ranks wait {} on average.\n",
        format_duration(imbalance->cost_ns), format_percent(imbalance->share),
        imbalance->straggler.rank, format_duration(imbalance->mean_waiting_ns));
  }
  return text;
}

std::string overview(const Summary& summary, size_t rows) {
  std::string text;
  if (!summary.command.empty()) text += elide(printable(summary.command), terminal_width()) + "\n";
  text += fmt::format("{}, {}, {}", format_duration(summary.duration_ns),
                      format_counted(summary.processes.size(), "process"),
                      format_counted(summary.threads.size(), "thread"));
  if (summary.sampled_ns > 0)
    text += fmt::format("; {} on the CPU", format_duration(summary.sampled_ns));
  if (summary.blocked_ns + summary.preempted_ns > 0) {
    text += fmt::format("; {} blocked, {} preempted", format_duration(summary.blocked_ns),
                        format_duration(summary.preempted_ns));
  }
  text += "\n";
  for (const analysis::GpuUse& gpu : first_of(summary.gpus, std::max<size_t>(rows, 8))) {
    const double share = static_cast<double>(gpu.busy_ns) / gpu.window_ns;
    std::string owner = summary.gpus.size() > 1 && summary.processes.size() > 1
                            ? fmt::format(" (pid {})", gpu.pid)
                            : "";
    if (gpu.rank >= 0) owner = fmt::format(" (rank {})", gpu.rank);
    text +=
        fmt::format("GPU {}{} {} {} busy over {}  {}\n", gpu.index, owner, format_bar(share, 20),
                    format_percent(share), format_duration(gpu.window_ns), printable(gpu.name));
  }
  if (summary.allocations > 0) {
    text += fmt::format("{} of {} in all\n", format_counted(summary.allocations, "allocation"),
                        format_bytes(summary.allocated_bytes));
  }
  return text;
}

std::string caveats(const Summary& summary) {
  std::string text = "\n";
  if (summary.killed_by != 0) {
    text += fmt::format("The program was ended by signal {} ({}).\n", summary.killed_by,
                        strsignal(summary.killed_by));
  }
  if (!summary.complete)
    text += "The capture is incomplete: it holds what was recorded up to the cut.\n";
  std::vector<std::string> losses;
  losses.reserve(summary.loss.size());
  for (const model::Loss& loss : summary.loss) {
    losses.push_back(
        fmt::format("{} {}", format_count(loss.count), replace_all(loss.name, "_", " ")));
  }
  if (!losses.empty())
    text += wrap("Lost or inferred: " + join(losses, ", ") + ".", 0, terminal_width());
  if (losses.empty() && summary.complete) text += "Nothing was lost.\n";
  for (const std::string& note : first_of(summary.notes, kMostNotes))
    text += wrap("Note: " + note, 0, terminal_width());
  if (summary.notes.size() > kMostNotes)
    text += fmt::format("--json has {} more notes.\n", summary.notes.size() - kMostNotes);
  return text;
}

size_t rows_for_one_screen(const Summary& summary) {
  const size_t sizes[] = {summary.kernels.size(), summary.copies.size(), summary.api.size(),
                          summary.ranges.size(),  summary.calls.size(),  summary.functions.size(),
                          summary.ranks.size()};
  size_t rows = 12;
  for (; rows > 3; --rows) {
    size_t shown = 0;
    for (const size_t size : sizes) shown += std::min(size, rows);
    if (shown <= kScreenRows) break;
  }
  return rows;
}

}  // namespace

std::string summary_text(const Summary& summary, size_t rows) {
  if (rows == 0) rows = rows_for_one_screen(summary);
  const Extra share{"    Share", share_cell};
  const Extra gpu_time{" GPU time", gpu_cell};
  const auto launches_kernels = [](const Timing& timing) { return timing.gpu_ns > 0; };
  const bool ranges_have_gpu_time =
      std::any_of(summary.ranges.begin(), summary.ranges.end(), launches_kernels);
  return overview(summary, rows) + rank_table(summary, rows) +
         timing_table("Kernels", summary.kernels, rows, share) +
         timing_table("Copies", summary.copies, rows, {"     Rate", rate_cell}) +
         timing_table("API calls", summary.api, rows, share) +
         timing_table("Ranges", summary.ranges, rows,
                      ranges_have_gpu_time ? gpu_time : Extra{"      Min", min_cell}) +
         timing_table("Calls", summary.calls, rows, {"     Self", self_cell}) +
         function_table(summary, rows) + caveats(summary);
}

}  // namespace waveprof::report
