#include <fmt/core.h>

#include "base/text.h"
#include "base/units.h"
#include "report/table_view.h"
#include "report/terminal.h"
#include "report/threadtrace/thread_trace_view.h"

namespace waveprof::report {
namespace {

using analysis::ThreadTraceSummary;
using analysis::WaveCycles;

std::string share(uint64_t part, uint64_t whole) {
  return format_percent(whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole));
}

std::string heading(const ThreadTraceSummary& summary) {
  std::string title = fmt::format("Dispatch {}", summary.dispatch);
  if (!summary.kernels.empty()) title += ": " + printable(join(summary.kernels, ", "));
  std::string text = fmt::format("gfx{}, {}, {}", summary.generation,
                                 format_counted(summary.shader_engines, "shader engine"),
                                 format_counted(summary.waves, "wave"));
  const WaveCycles& cycles = summary.cycles;
  if (summary.traced_waves == 0) {
    text += ". " + summary.why_empty;
  } else if (cycles.hits == 0) {
    text += fmt::format(". The {} traced ran {}, and none could be placed in the code.",
                        format_count(summary.traced_waves),
                        format_counted(summary.unplaced, "instruction"));
  } else {
    text +=
        fmt::format(". The {} traced ran {} in {}: {} stalled or waiting, {} idle.",
                    format_count(summary.traced_waves), format_counted(cycles.hits, "instruction"),
                    format_counted(cycles.total(), "wave cycle"),
                    share(cycles.stall, cycles.total()), share(cycles.idle, cycles.total()));
  }
  if (summary.has_hidden_cycles && cycles.hits > 0) {
    text += fmt::format(" Other work on the SIMD hides {}.",
                        share(cycles.hidden.total(), cycles.total()));
  }
  if (summary.unplaced > 0 && cycles.hits > 0) {
    text +=
        fmt::format(" {} more could not be placed in the code.", format_count(summary.unplaced));
  }
  return elide(title, terminal_width()) + "\n" + wrap(text, 0, terminal_width());
}

}  // namespace

std::string render_thread_trace(const ThreadTraceSummary& summary, size_t top) {
  const size_t rows = top == 0 ? SIZE_MAX : top;
  std::string text = heading(summary);
  for (const model::ResultTable& table : summary.tables(top == 0)) {
    if (table.row_count == 0) continue;
    const std::string rest =
        table.row_count <= rows
            ? ""
            : fmt::format(" ({} of {}; --top 0 shows all)", top, format_count(table.row_count));
    text += fmt::format("\n{}{}\n{}", table.title, rest, table_text(table, {rows}));
  }
  return text;
}

}  // namespace waveprof::report
