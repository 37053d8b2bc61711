#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "analysis/steps/markers.h"
#include "base/text.h"
#include "report/memory_view.h"
#include "report/steps_view.h"
#include "report/summary_view.h"
#include "report/table_view.h"
#include "report/terminal.h"
#include "report/usage_view.h"

namespace waveprof::report {
namespace {

using analysis::Summary;

constexpr size_t kScreenRows = 20;
constexpr size_t kMostNotes = 8;
constexpr size_t kLeastWidths[] = {7, 9, 9, 7, 7};

std::string overview(const Summary& summary, size_t rows, bool is_brief) {
  std::string text;
  if (!summary.command.empty()) text += elide(printable(summary.command), terminal_width()) + "\n";
  std::string times = fmt::format("{}, {}, {}", format_duration(summary.duration_ns),
                                  format_counted(summary.processes.size(), "process"),
                                  format_counted(summary.thread_count(), "thread"));
  if (summary.paused_ns > 0) {
    times += fmt::format("; {} recorded", format_duration(summary.recorded_ns()));
  }
  if (summary.sampled_ns > 0)
    times += fmt::format("; {} on the CPU", format_duration(summary.sampled_ns));
  if (summary.blocked_ns + summary.preempted_ns > 0) {
    times += fmt::format("; {} blocked, {} preempted", format_duration(summary.blocked_ns),
                         format_duration(summary.preempted_ns));
  }
  text += wrap(times, 0, terminal_width());
  const bool has_steps = summary.model.typical_steps() != nullptr;
  // With steps, the figures of the whole run are mostly about its start-up.
  const bool shows_gpus = !is_brief || !has_steps || summary.gpus.size() > 1;
  for (const analysis::GpuUse& gpu :
       first_of(summary.gpus, shows_gpus ? std::max<size_t>(rows, 8) : 0)) {
    const double share = static_cast<double>(gpu.busy_ns) / gpu.window_ns;
    std::string owner = summary.gpus.size() > 1 && summary.processes.size() > 1
                            ? fmt::format(" (pid {})", gpu.pid)
                            : "";
    if (gpu.rank >= 0) owner = fmt::format(" (rank {})", gpu.rank);
    text +=
        fmt::format("GPU {}{} {} {} busy over {}  {}\n", gpu.index, owner, format_bar(share, 20),
                    format_percent(share), format_duration(gpu.window_ns), printable(gpu.name));
  }
  if (summary.allocations > 0 && !is_brief) {
    text += fmt::format("{} of {} in all\n", format_counted(summary.allocations, "allocation"),
                        format_bytes(summary.allocated_bytes));
  }
  return text + memory_text(summary) + steps_text(summary);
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

// Whether operators account for most of the work. Then they say more than what is below them.
bool is_a_model(const Summary& summary) {
  uint64_t all_ns = 0;
  uint64_t in_operators_ns = 0;
  for (const analysis::WorkRow& row : summary.model.classes) all_ns += row.all.ns;
  for (const analysis::WorkRow& row : summary.model.operators) in_operators_ns += row.all.ns;
  if (!summary.model.is_on_cpu) return 2 * in_operators_ns > all_ns;
  const analysis::StepTimes* steps = summary.model.typical_steps();
  return steps != nullptr && 2 * steps->effort.ns > steps->mean_ns;
}

bool is_beside_the_point(const model::ResultTable& table, const Summary& summary) {
  if (table.name == "ranges") {
    return std::ranges::all_of(summary.ranges, [](const analysis::Timing& range) {
      return analysis::is_framework_range(range.name);
    });
  }
  if (table.name == "waiting") {
    return std::ranges::none_of(summary.waiting, [&](const analysis::WaitingRow& row) {
      return !row.is_idle && row.ns > summary.duration_ns / 10;
    });
  }
  return table.name == "copies" || table.name == "api" || table.name == "calls" ||
         table.name == "functions" || table.name == "by_process";
}

}  // namespace

std::string summary_text(const Summary& summary, size_t rows, const std::string& advice) {
  std::vector<model::ResultTable> tables = summary.tables();
  const bool is_brief = rows == 0 && is_a_model(summary);
  if (is_brief) {
    std::erase_if(tables, [&](const auto& table) { return is_beside_the_point(table, summary); });
  }
  // A line below the step's time has the gist of it.
  if (rows == 0)
    std::erase_if(tables, [](const auto& table) { return table.name == "critical_path"; });
  if (rows == 0 && !is_memory_tight(summary))
    std::erase_if(tables, [](const auto& table) { return table.name == "memory_owners"; });
  if (rows == 0) rows = rows_for_one_screen(tables);
  std::string text = overview(summary, rows, is_brief);
  for (const model::ResultTable& table : tables) {
    if (terminal_row_count(table) > 0) text += "\n" + table_text(table, {rows, true, kLeastWidths});
  }
  if (is_brief) text += "\n  With --top N, `summary` also lists copies, calls and CPU functions.\n";
  return text + caveats(summary) + advice + closer_look_text(summary);
}

}  // namespace waveprof::report
