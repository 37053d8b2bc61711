#include "report/metrics/tables_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/io/csv_writer.h"
#include "report/metrics/numbers.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using Align = TextTable::Align;
using metrics::Cell;
using metrics::Line;
using metrics::TableValues;
using Lines = std::vector<const Line*>;  // one for each workload

bool is_empty(const Line* line) {
  return std::all_of(line->cells.begin(), line->cells.end(),
                     [](const Cell& cell) { return std::isnan(cell.value); });
}

// Ids differ between chips, so rows are matched by label within a table.
const Line* counterpart(const metrics::Tables& tables, const TableValues& table, const Line& line) {
  for (const TableValues& other : tables) {
    if (other.id != table.id || other.columns != table.columns) continue;
    for (const Line& candidate : other.lines) {
      if (candidate.label == line.label && candidate.unit == line.unit) return &candidate;
    }
  }
  return nullptr;
}

std::string note_for(const Lines& lines) {
  std::vector<std::string> notes;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string whose = lines.size() > 1 ? fmt::format("#{}: ", i + 1) : "";
    if (lines[i]->has_impossible_cell()) notes.push_back(whose + "! impossible value");
    if (!lines[i]->why_empty.empty()) notes.push_back(whose + lines[i]->why_empty);
  }
  return join(notes, "; ");
}

class TableRenderer {
 public:
  TableRenderer(const TableValues& table, std::span<const metrics::Tables> workloads,
                const TableLook& look)
      : table_(table), look_(look), workload_count_(workloads.size()) {
    for (const Line& line : table.lines) {
      Lines lines = {&line};
      for (const metrics::Tables& other : workloads.subspan(1)) {
        lines.push_back(counterpart(other, table, line));
      }
      if (std::count(lines.begin(), lines.end(), nullptr) > 0) continue;
      const bool is_idle =
          table.table->per_channel && std::all_of(lines.begin(), lines.end(), is_empty);
      (is_idle ? empty_channels_ : rows_).push_back(std::move(lines));
    }
  }

  std::string render() {
    if (rows_.empty() && empty_channels_.empty()) return "";
    add_columns();
    TextTable text(columns_);
    for (std::vector<std::string>& cells : cells_) text.add_row(std::move(cells));
    std::string result = fmt::format("\n{} {}\n", table_.id, printable(table_.table->title));
    if (!rows_.empty()) result += text.render();
    if (!empty_channels_.empty()) {
      result += fmt::format("  N/A for {} (channel {}: {})\n",
                            format_counted(empty_channels_.size(), "channel"),
                            empty_channels_[0][0]->label, printable(note_for(empty_channels_[0])));
    }
    return result;
  }

 private:
  void add_column(std::string title, Align align,
                  const std::function<std::string(const Lines&)>& cell) {
    cells_.resize(rows_.size());
    bool has_text = false;
    for (size_t i = 0; i < rows_.size(); ++i) {
      has_text |= !cells_[i].emplace_back(cell(rows_[i])).empty();
    }
    columns_.push_back({has_text ? std::move(title) : "", align});
  }

  // Counts the places that --cols refers to.
  bool next_is_kept() {
    const uint32_t place = next_place_++;
    return look_.columns.empty() ||
           std::count(look_.columns.begin(), look_.columns.end(), place) > 0;
  }

  void add_columns() {
    const metrics::Style style = table_.table->style;
    const bool has_peak = style == metrics::Style::kPeak || style == metrics::Style::kMeasured;
    add_column("Id", Align::kLeft, [](const Lines& lines) { return lines[0]->id; });
    if (next_is_kept()) {
      add_column(table_.table->per_channel ? "Channel" : "Metric", Align::kLeft,
                 [](const Lines& lines) { return lines[0]->label; });
    }
    for (size_t column = 0; column < table_.columns.size(); ++column) {
      if (next_is_kept()) add_values(column);
      if (column == (has_peak ? 0 : table_.columns.size() - 1) && next_is_kept()) {
        add_column("Unit", Align::kLeft, [](const Lines& lines) { return lines[0]->unit; });
      }
    }
    if (look_.descriptions) {
      add_column("Description", Align::kLeft,
                 [](const Lines& lines) { return lines[0]->metric->about; });
    }
    add_column("Note", Align::kLeft, note_for);
  }

  void add_values(size_t column) {
    for (size_t workload = 0; workload < workload_count_; ++workload) {
      const std::string whose = workload_count_ > 1 ? fmt::format(" #{}", workload + 1) : "";
      add_column(table_.columns[column] + whose, Align::kRight,
                 [&](const Lines& lines) { return value_text(lines, workload, column); });
    }
  }

  std::string value_text(const Lines& lines, size_t workload, size_t column) const {
    const Cell& cell = lines[workload]->cells[column];
    if (std::isnan(cell.value)) return cell.applies ? "N/A" : "";
    const int decimals = table_.table->style == metrics::Style::kRounded ? 0 : look_.decimals;
    std::string text = (cell.impossible ? "!" : "") + fixed_number(cell.value, decimals);
    const double base = lines[0]->cells[column].value;
    const double change = cell.value == base ? 0 : 100 * (cell.value - base) / std::abs(base);
    if (workload > 0 && std::isfinite(change))
      text += fmt::format(" ({:+.{}f}%)", change, look_.decimals);
    return text;
  }

  const TableValues& table_;
  const TableLook& look_;
  size_t workload_count_;
  std::vector<Lines> rows_;
  std::vector<Lines> empty_channels_;
  uint32_t next_place_ = 0;
  std::vector<TextTable::Column> columns_;
  std::vector<std::vector<std::string>> cells_;
};

}  // namespace

std::string render_block(int block_id, std::span<const metrics::Tables> workloads,
                         const TableLook& look) {
  std::string text;
  for (const TableValues& table : workloads[0]) {
    if (table.block->id == block_id) text += TableRenderer(table, workloads, look).render();
  }
  return text;
}

void write_cells(std::span<const metrics::Tables> workloads, std::span<const std::string> names,
                 const std::function<void(std::string_view)>& output) {
  formats::CsvWriter csv(output);
  for (const char* title : {"metric_id", "table", "metric", "unit", "column", "value"})
    csv.cell(title);
  if (workloads.size() > 1) csv.cell("workload");
  csv.end_row();
  for (size_t workload = 0; workload < workloads.size(); ++workload) {
    for (const TableValues& table : workloads[workload]) {
      for (const Line& line : table.lines) {
        for (size_t i = 0; i < line.cells.size(); ++i) {
          csv.cell(line.id).cell(table.table->title).cell(line.label).cell(line.unit);
          csv.cell(table.columns[i]).cell(line.cells[i].value);
          if (workloads.size() > 1) csv.cell(names[workload]);
          csv.end_row();
        }
      }
    }
  }
}

std::vector<std::string> describe_doubtful_cells(const metrics::Tables& tables) {
  std::vector<std::string> notes;
  std::vector<std::string> impossible;
  for (const TableValues& table : tables) {
    size_t empty = 0;
    for (const Line& line : table.lines) {
      if (line.has_impossible_cell()) impossible.push_back(line.id);
      if (line.why_empty.empty() || (table.table->per_channel && empty++ > 0)) continue;
      notes.push_back(fmt::format("{} has an empty cell: {}", line.id, line.why_empty));
    }
    if (empty > 1) notes.back() += fmt::format("; so have {} more channels", empty - 1);
  }
  if (!impossible.empty()) {
    notes.push_back("impossible values (negative, or over 100%) in " + join(impossible, ", "));
  }
  return notes;
}

}  // namespace waveprof::report
