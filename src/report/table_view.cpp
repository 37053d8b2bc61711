#include "report/table_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analysis/digest/subjects.h"
#include "base/kernel_name.h"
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

// Those with a heading and without the flag `unwanted`. Names come last, where they can be cut.
Columns shown_columns(const ResultTable& table, uint32_t unwanted) {
  Columns columns;
  for (const ResultColumn& column : table.columns) {
    if (!column.heading.empty() && (column.flags & unwanted) == 0) columns.push_back(&column);
  }
  std::ranges::stable_partition(columns, std::not_fn(&ResultColumn::is_name));
  return columns;
}

Columns terminal_columns(const ResultTable& table) {
  return shown_columns(table, model::kNotInTerminal);
}

// The first of the names leads, so that a narrow window shows it with its figures.
Columns page_columns(const ResultTable& table) {
  Columns columns = shown_columns(table, model::kNotOnPage);
  const auto name = std::ranges::find_if(columns, &ResultColumn::is_name);
  if (name != columns.end()) std::rotate(columns.begin(), name, name + 1);
  return columns;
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

// Those that the terminal shows come first, in its order.
std::vector<size_t> page_rows(const ResultTable& table, size_t most) {
  std::vector<size_t> rows = table.terminal_rows.value_or(std::vector<size_t>());
  std::vector<bool> is_listed(table.row_count);
  for (const size_t row : rows) is_listed[row] = true;
  for (size_t row = 0; row < table.row_count && rows.size() < most; ++row) {
    if (!is_listed[row]) rows.push_back(row);
  }
  rows.resize(std::min(rows.size(), most));
  return rows;
}

// The page sorts by `values`, and shows `texts`. So units are spelled in one place, here.
void write_page_column(JsonWriter& json, const ResultColumn& column, std::span<const size_t> rows) {
  constexpr size_t kLongestText = 1000;
  constexpr size_t kLongestKernelName = 100;
  json.field("key", column.key);
  json.field("heading", column.heading);
  json.field("kind", page_kind(column));
  Texts texts;
  for (const size_t row : rows) texts.push_back(shown_text(column, row));
  if (column.unit == Unit::kKernelName) texts = shorten_names(texts, kLongestKernelName);
  json.key("texts").array(texts, [&](const std::string& text) {
    json.value(holds_text(column) ? elide(text, kLongestText) : replace_all(text, " us", " µs"));
  });
  if (holds_text(column)) return;
  json.key("values").array(rows, [&](size_t row) { model::write_json(json, column.cell(row)); });
}

// Rows that have a start and a duration lead to that stretch of the timeline.
void write_page_stretches(JsonWriter& json, const ResultTable& table, std::span<const size_t> rows,
                          uint64_t origin_ns) {
  const auto starts = std::ranges::find(table.columns, "start_ns", &ResultColumn::key);
  const auto durations = std::ranges::find(table.columns, "duration_ns", &ResultColumn::key);
  if (starts == table.columns.end() || durations == table.columns.end()) return;
  const auto time_in = [](const Cell& cell) {
    const auto* time = std::get_if<uint64_t>(&cell);
    return time != nullptr ? *time : 0;
  };
  json.key("stretches").array(rows, [&](size_t row) {
    const uint64_t start = time_in(starts->cell(row));
    write_page_stretch(json, start, start + time_in(durations->cell(row)), origin_ns);
  });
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

void write_page_table(JsonWriter& json, const ResultTable& table, size_t most_rows,
                      uint64_t origin_ns) {
  const std::vector<size_t> rows = page_rows(table, most_rows);
  json.begin_object();
  json.field("name", table.name);
  json.field("title", table.title);
  json.field("remark", table.remark);
  json.field("row_count", table.row_count);
  json.key("subjects").array(rows, [&](size_t row) {
    json.value(analysis::subject_of_row(table, row));
  });
  write_page_stretches(json, table, rows, origin_ns);
  json.key("columns").objects(page_columns(table), [&](const ResultColumn* column) {
    write_page_column(json, *column, rows);
  });
  json.end_object();
}

void write_page_stretch(JsonWriter& json, uint64_t start_ns, uint64_t end_ns, uint64_t origin_ns) {
  start_ns = std::max(start_ns, origin_ns);
  if (end_ns <= start_ns) return json.null();
  json.values(std::array{start_ns - origin_ns, end_ns - origin_ns});
}

}  // namespace waveprof::report
