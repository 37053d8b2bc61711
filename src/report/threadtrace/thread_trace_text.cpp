#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "report/terminal.h"
#include "report/threadtrace/thread_trace_view.h"

namespace waveprof::report {
namespace {

using analysis::ThreadTraceSummary;
using analysis::TracedInstruction;
using analysis::TracedWait;
using analysis::WaveCycles;
using Align = TextTable::Align;
using Cells = std::vector<std::string>;

constexpr size_t kOperationsListed = 4;

std::string share(uint64_t part, uint64_t whole) {
  return format_percent(whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole));
}

std::string address_of(const TracedInstruction& instruction) {
  return fmt::format("{:#x}", instruction.address);
}

std::string without_folders(std::string_view source) {
  const std::string chain = replace_all(source, " -> ", "\n");
  Cells places;
  for (const std::string_view place : split(chain, "\n")) places.push_back(file_name(place));
  return join(places, " -> ");
}

class View {
 public:
  View(const ThreadTraceSummary& summary, size_t top) : summary_(summary), top_(top) {}

  std::string render() const {
    return heading() + instructions() + source_lines() + waits() + markers();
  }

 private:
  template <class Item>
  std::span<const Item> shown(const std::vector<Item>& items) const {
    return first_of(items, top_ == 0 ? SIZE_MAX : top_);
  }

  std::string section(std::string_view title, const TextTable& table, size_t count) const {
    if (count == 0) return "";
    const std::string rest =
        top_ == 0 || count <= top_
            ? ""
            : fmt::format(" ({} of {}; --top 0 shows all)", top_, format_count(count));
    return fmt::format("\n{}{}\n{}", title, rest, table.render());
  }

  TextTable cycle_table(std::initializer_list<TextTable::Column> more) const {
    std::vector<TextTable::Column> columns{{"Share"}, {"Hits"}, {"Latency"}, {"Stall"}, {"Idle"}};
    if (summary_.has_hidden_cycles) columns.push_back({"Hidden"});
    columns.insert(columns.end(), more);
    return TextTable(columns);
  }

  Cells cycle_cells(const WaveCycles& cycles, std::initializer_list<std::string> more) const {
    Cells cells{share(cycles.total(), summary_.cycles.total()), format_count(cycles.hits),
                format_count(cycles.latency), format_count(cycles.stall),
                format_count(cycles.idle)};
    if (summary_.has_hidden_cycles) cells.push_back(share(cycles.hidden.total(), cycles.total()));
    cells.insert(cells.end(), more);
    return cells;
  }

  std::string heading() const;
  std::string instructions() const;
  std::string source_lines() const;
  std::string waits() const;
  std::string markers() const;
  Cells describe_operations(const TracedWait& wait) const;

  const ThreadTraceSummary& summary_;
  size_t top_;
};

std::string View::heading() const {
  std::string title = fmt::format("Dispatch {}", summary_.dispatch);
  if (!summary_.kernels.empty()) title += ": " + printable(join(summary_.kernels, ", "));
  std::string text = fmt::format("gfx{}, {}, {}", summary_.generation,
                                 format_counted(summary_.shader_engines, "shader engine"),
                                 format_counted(summary_.waves, "wave"));
  const WaveCycles& cycles = summary_.cycles;
  if (summary_.traced_waves == 0) {
    text += ". " + summary_.why_empty;
  } else if (cycles.hits == 0) {
    text += fmt::format(". The {} traced ran {}, and none could be placed in the code.",
                        format_count(summary_.traced_waves),
                        format_counted(summary_.unplaced, "instruction"));
  } else {
    text +=
        fmt::format(". The {} traced ran {} in {}: {} stalled or waiting, {} idle.",
                    format_count(summary_.traced_waves), format_counted(cycles.hits, "instruction"),
                    format_counted(cycles.total(), "wave cycle"),
                    share(cycles.stall, cycles.total()), share(cycles.idle, cycles.total()));
  }
  if (summary_.has_hidden_cycles && cycles.hits > 0) {
    text += fmt::format(" Other work on the SIMD hides {}.",
                        share(cycles.hidden.total(), cycles.total()));
  }
  if (summary_.unplaced > 0 && cycles.hits > 0) {
    text +=
        fmt::format(" {} more could not be placed in the code.", format_count(summary_.unplaced));
  }
  return elide(title, terminal_width()) + "\n" + wrap(text, 0, terminal_width());
}

std::string View::instructions() const {
  TextTable table =
      cycle_table({{"Address"},
                   {"Instruction", Align::kLeftElided},
                   {summary_.source_lines.empty() ? "" : "Source", Align::kLeftElided}});
  for (const TracedInstruction& instruction : shown(summary_.instructions)) {
    table.add_row(cycle_cells(instruction.cycles, {address_of(instruction), instruction.text,
                                                   without_folders(instruction.source)}));
  }
  return section("Hottest instructions", table, summary_.instructions.size());
}

std::string View::source_lines() const {
  TextTable table = cycle_table({{"Source", Align::kLeftElided}});
  for (const analysis::TracedSourceLine& line : shown(summary_.source_lines)) {
    table.add_row(cycle_cells(line.cycles, {without_folders(line.source)}));
  }
  return section("Hottest source lines", table, summary_.source_lines.size());
}

// Many operations are told by kind, with the addresses of the first and the last.
Cells View::describe_operations(const TracedWait& wait) const {
  std::vector<analysis::TracedOperations> groups;
  if (top_ != 0 && wait.waited_for.size() > kOperationsListed) {
    groups = summary_.by_mnemonic(wait);
  } else {
    for (const TracedWait::Operation& operation : wait.waited_for) {
      groups.push_back({&summary_.instructions[operation.instruction]});
    }
  }
  Cells lines;
  for (const auto& group : groups) {
    const TracedInstruction& first = *group[0];
    const std::string source = first.source.empty() ? "" : "  " + without_folders(first.source);
    lines.push_back(group.size() == 1
                        ? fmt::format("{} {}{}", address_of(first), first.text, source)
                        : fmt::format("{} to {}: {} x {}", address_of(first),
                                      address_of(*group.back()), group.size(),
                                      analysis::mnemonic_of(first.text)));
  }
  return lines;
}

std::string View::waits() const {
  TextTable table({{"Share"},
                   {"Hits"},
                   {"Cycles each"},
                   {"Address"},
                   {"Wait", Align::kLeft},
                   {"Waited for", Align::kLeftElided}});
  for (const TracedWait& wait : shown(summary_.waits)) {
    const TracedInstruction& instruction = summary_.instructions[wait.instruction];
    const WaveCycles& cycles = instruction.cycles;
    Cells cells{share(cycles.total(), summary_.cycles.total()), format_count(cycles.hits),
                format_count(cycles.latency / cycles.hits), address_of(instruction),
                instruction.text};
    for (std::string& operation : describe_operations(wait)) {
      cells.push_back(std::move(operation));
      table.add_row(std::exchange(cells, Cells(cells.size() - 1)));
    }
  }
  return section("Waits for memory", table, summary_.waits.size());
}

std::string View::markers() const {
  TextTable table({{"Count"}, {"Cycles"}, {"Self cycles"}, {"Name", Align::kLeftElided}});
  for (const analysis::TracedMarker& marker : shown(summary_.markers)) {
    table.add_row({format_count(marker.count), format_count(marker.cycles),
                   format_count(marker.self_cycles), marker.name});
  }
  return section("Markers", table, summary_.markers.size());
}

}  // namespace

std::string render_thread_trace(const ThreadTraceSummary& summary, size_t top) {
  return View(summary, top).render();
}

}  // namespace waveprof::report
