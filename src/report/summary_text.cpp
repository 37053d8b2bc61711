#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "report/summary_view.h"
#include "report/table_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using analysis::Summary;

constexpr size_t kScreenRows = 20;
constexpr size_t kMostNotes = 8;
constexpr size_t kLeastWidths[] = {7, 9, 9, 7, 7};

std::string overview(const Summary& summary, size_t rows) {
  std::string text;
  if (!summary.command.empty()) text += elide(printable(summary.command), terminal_width()) + "\n";
  text += fmt::format("{}, {}, {}", format_duration(summary.duration_ns),
                      format_counted(summary.processes.size(), "process"),
                      format_counted(summary.thread_count(), "thread"));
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

size_t rows_for_one_screen(std::span<const model::ResultTable> tables) {
  size_t rows = 12;
  for (; rows > 3; --rows) {
    size_t shown = 0;
    for (const auto& table : tables) shown += std::min(terminal_row_count(table), rows);
    if (shown <= kScreenRows) break;
  }
  return rows;
}

}  // namespace

std::string summary_text(const Summary& summary, size_t rows) {
  const std::vector<model::ResultTable> tables = summary.tables();
  if (rows == 0) rows = rows_for_one_screen(tables);
  std::string text = overview(summary, rows);
  for (const model::ResultTable& table : tables) {
    if (terminal_row_count(table) > 0) text += "\n" + table_text(table, {rows, true, kLeastWidths});
  }
  return text + caveats(summary);
}

}  // namespace waveprof::report
