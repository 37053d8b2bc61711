#include "report/table_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "report/markup.h"
#include "report/result_view.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using model::Cell;
using model::ResultColumn;
using model::ResultTable;
using model::Unit;
using Align = TextTable::Align;
using Columns = std::vector<const ResultColumn*>;
using Texts = std::vector<std::string>;

constexpr size_t kWidestMarkdownName = 120;

bool holds_text(const ResultColumn& column) {
  return column.is_name() || column.type == ResultColumn::Type::kText;
}

// NaN for what is not a number.
double number_in(const Cell& cell) {
  if (const auto* number = std::get_if<int64_t>(&cell)) return static_cast<double>(*number);
  if (const auto* number = std::get_if<uint64_t>(&cell)) return static_cast<double>(*number);
  const auto* number = std::get_if<double>(&cell);
  return number != nullptr ? *number : NAN;
}

std::string shown_text(const ResultColumn& column, size_t row) {
  if (column.wording) return column.wording(row);
  const Cell cell = column.cell(row);
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  const double number = number_in(cell);
  if (!std::isfinite(number) || (number == 0 && (column.flags & model::kDashForZero) != 0))
    return "-";
  if (column.type == ResultColumn::Type::kFlag) return number != 0 ? "yes" : "no";
  const auto* whole = std::get_if<uint64_t>(&cell);
  switch (column.unit) {
    case Unit::kCount:
      return whole != nullptr ? format_count(*whole) : plain_text(cell);
    case Unit::kAddress:
      return whole != nullptr ? fmt::format("{:#x}", *whole) : plain_text(cell);
    case Unit::kNanoseconds:
      return format_duration(number);
    case Unit::kBytes:
      return format_bytes(number);
    case Unit::kBytesPerSecond:
      return format_bytes(number) + "/s";
    case Unit::kShare:
      return format_percent(number);
    default:
      return plain_text(cell);
  }
}

// Those with a heading and without the flag `unwanted`, with the names at one end.
Columns shown_columns(const ResultTable& table, uint32_t unwanted, bool names_first) {
  Columns columns;
  for (const ResultColumn& column : table.columns) {
    if (!column.heading.empty() && (column.flags & unwanted) == 0) columns.push_back(&column);
  }
  std::stable_partition(columns.begin(), columns.end(), [=](const ResultColumn* column) {
    return column->is_name() == names_first;
  });
  return columns;
}

Columns terminal_columns(const ResultTable& table) {
  return shown_columns(table, model::kNotInTerminal, false);
}

std::vector<Texts> terminal_cells(const ResultTable& table, const Columns& columns, size_t most) {
  std::vector<Texts> rows(std::min(most, terminal_row_count(table)));
  for (size_t place = 0; place < rows.size(); ++place) {
    const size_t row = table.terminal_rows ? (*table.terminal_rows)[place] : place;
    for (const ResultColumn* column : columns) rows[place].push_back(shown_text(*column, row));
  }
  return rows;
}

std::string counted_title(const std::string& title, size_t shown, size_t all) {
  return all > shown ? fmt::format("{} ({} of {})", title, shown, format_count(all)) : title;
}

Align alignment_of(const ResultColumn& column) {
  if (column.unit == Unit::kKernelName) return Align::kKernelNames;
  if (column.is_name()) return Align::kLeftElided;
  return holds_text(column) ? Align::kLeft : Align::kRight;
}

// Each further line of the last cell gets a row whose other cells are blank.
void add_lines(TextTable& text, Texts cells) {
  const std::string lines = std::exchange(cells.back(), "");
  if (lines.empty()) return text.add_row(std::move(cells));
  for (const std::string_view line : split(lines, "\n")) {
    cells.back() = line;
    text.add_row(std::exchange(cells, Texts(cells.size())));
  }
}

std::string markdown_cell(const ResultColumn& column, const std::string& text) {
  return holds_text(column) ? comment_text(elide(text, kWidestMarkdownName)) : text;
}

std::string_view page_kind(const ResultColumn& column) {
  if (column.is_name()) return "name";
  if (column.unit == Unit::kVerdict) return "verdict";
  if (holds_text(column)) return "word";
  return column.unit == Unit::kShare ? "share" : "number";
}

// The page sorts by `values`, and shows `texts`. So units are spelled in one place, here.
void write_page_column(JsonWriter& json, const ResultColumn& column, size_t rows) {
  constexpr size_t kLongestName = 1000;
  json.field("heading", column.heading);
  json.field("kind", page_kind(column));
  json.key("texts").begin_array();
  for (size_t row = 0; row < rows; ++row) {
    const std::string text = shown_text(column, row);
    json.value(holds_text(column) ? elide(text, kLongestName) : replace_all(text, " us", " µs"));
  }
  json.end_array();
  if (holds_text(column)) return;
  json.key("values").begin_array();
  for (size_t row = 0; row < rows; ++row) model::write_json(json, column.cell(row));
  json.end_array();
}

}  // namespace

size_t terminal_row_count(const ResultTable& table) {
  if (!table.is_for_people()) return 0;
  return table.terminal_rows ? table.terminal_rows->size() : table.row_count;
}

std::string table_text(const ResultTable& table, const TableLayout& layout) {
  const Columns columns = terminal_columns(table);
  std::vector<Texts> rows = terminal_cells(table, columns, layout.most_rows);
  if (rows.empty() || columns.empty()) return "";

  std::vector<TextTable::Column> headings;
  bool needs_title = layout.has_title_as_heading;
  for (const ResultColumn* column : columns) {
    TextTable::Column heading{column->heading, alignment_of(*column)};
    if (heading.align == Align::kRight && headings.size() < layout.least_widths.size()) {
      heading.title = fmt::format("{:>{}}", heading.title, layout.least_widths[headings.size()]);
    }
    if (column->is_name() && std::exchange(needs_title, false)) {
      heading.title = counted_title(table.title, rows.size(), terminal_row_count(table));
    }
    headings.push_back(std::move(heading));
  }

  TextTable text(std::move(headings));
  const bool has_lines = (columns.back()->flags & model::kSeveralLines) != 0;
  for (Texts& cells : rows) {
    has_lines ? add_lines(text, std::move(cells)) : text.add_row(std::move(cells));
  }
  const std::string title = needs_title ? printable(table.title) + "\n" : "";
  const std::string remark = table.remark.empty() ? "" : wrap(table.remark, 2, terminal_width());
  return title + text.render() + remark;
}

std::string table_markdown(const ResultTable& table, size_t most_rows) {
  const Columns columns = terminal_columns(table);
  std::vector<Texts> rows = terminal_cells(table, columns, most_rows);
  if (rows.empty()) return "";
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i]->unit == Unit::kKernelName) shorten_column(rows, i, kWidestMarkdownName);
  }
  std::string text;
  for (const ResultColumn* column : columns) text += "| " + comment_text(column->heading) + " ";
  text += "|\n";
  for (const ResultColumn* column : columns) text += holds_text(*column) ? "| --- " : "| ---: ";
  text += "|\n";
  for (const Texts& cells : rows) {
    for (size_t i = 0; i < cells.size(); ++i)
      text += "| " + markdown_cell(*columns[i], cells[i]) + " ";
    text += "|\n";
  }
  return text;
}

void write_page_table(JsonWriter& json, const ResultTable& table, size_t most_rows) {
  json.begin_object();
  json.field("title", table.title);
  json.field("remark", table.remark);
  json.key("columns").objects(
      shown_columns(table, model::kNotOnPage, true), [&](const ResultColumn* column) {
        write_page_column(json, *column, std::min(most_rows, table.row_count));
      });
  json.end_object();
}

}  // namespace waveprof::report
