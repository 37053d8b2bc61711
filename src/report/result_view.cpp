#include "report/result_view.h"

#include <fmt/core.h>

#include "formats/io/csv_writer.h"
#include "report/console_rows.h"
#include "report/markup.h"

namespace waveprof::report {
namespace {

using model::Cell;
using Row = model::ResultRow;
using Output = std::function<void(std::string_view)>;
using Columns = std::vector<std::string>;

std::string markdown_text(std::string_view text) {
  return backslashed(html_text(text), "\\|*`[]");
}

void write_csv(const Columns& columns, const RowReader& next_row, const Output& output) {
  formats::CsvWriter csv(output);
  for (const std::string& title : columns) csv.cell(title);
  csv.end_row();
  for (Row row; next_row(row); csv.end_row()) {
    for (const Cell& cell : row) {
      if (const auto* text = std::get_if<std::string>(&cell)) {
        csv.cell(*text);
      } else {
        csv.raw(plain_text(cell));
      }
    }
  }
}

void write_markdown(const Columns& columns, const RowReader& next_row, const Output& output) {
  for (const std::string& title : columns) output("| " + markdown_text(title) + " ");
  output("|\n");
  for (size_t i = 0; i < columns.size(); ++i) output("| --- ");
  output("|\n");
  for (Row row; next_row(row); output("|\n")) {
    for (const Cell& cell : row) output("| " + markdown_text(plain_text(cell)) + " ");
  }
}

void write_html(const Columns& columns, const RowReader& next_row, const Output& output) {
  output("<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<table border=\"1\">\n<thead><tr>");
  for (const std::string& title : columns) output("<th>" + html_text(title) + "</th>");
  output("</tr></thead>\n<tbody>\n");
  for (Row row; next_row(row); output("</tr>\n")) {
    output("<tr>");
    for (const Cell& cell : row) output("<td>" + html_text(plain_text(cell)) + "</td>");
  }
  output("</tbody>\n</table>\n");
}

void write_json(const Columns& columns, const RowReader& next_row, const Output& output) {
  JsonWriter json(output, JsonWriter::Layout::kIndented);
  json.begin_array();
  for (Row row; next_row(row); json.end_object()) {
    json.begin_object();
    for (size_t i = 0; i < row.size(); ++i) model::write_json(json.key(columns[i]), row[i]);
  }
  json.end_array();
}

}  // namespace

std::string plain_text(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* number = std::get_if<int64_t>(&cell)) return std::to_string(*number);
  if (const auto* number = std::get_if<uint64_t>(&cell)) return std::to_string(*number);
  if (const auto* number = std::get_if<double>(&cell)) return formats::format_real(*number);
  return "";
}

Columns keys_of(const model::ResultTable& table) {
  Columns keys;
  for (const model::ResultColumn* column : table.keyed_columns()) keys.push_back(column->key);
  return keys;
}

RowReader rows_of(const model::ResultTable& table) {
  return [&table, columns = table.keyed_columns(), next = size_t{0}](Row& row) mutable {
    if (next == table.row_count) return false;
    row.clear();
    for (const model::ResultColumn* column : columns) row.push_back(column->cell(next));
    ++next;
    return true;
  };
}

void write_table_fields(JsonWriter& json, std::span<const model::ResultTable> tables) {
  for (const model::ResultTable& table : tables) model::write_json(json.key(table.name), table);
}

void write_rows(const std::string& format, const Columns& columns, const RowReader& next_row,
                const Output& output) {
  if (format == "csv") return write_csv(columns, next_row, output);
  if (format == "md") return write_markdown(columns, next_row, output);
  if (format == "html") return write_html(columns, next_row, output);
  if (format == "console") return output(console_text(columns, next_row));
  write_json(columns, next_row, output);
}

}  // namespace waveprof::report
