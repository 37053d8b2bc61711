// A declared table as people see it: the columns that have a heading, each in its unit.
// result_view.h writes the columns that programs get.
#pragma once

#include <span>
#include <string>

#include "base/json_writer.h"
#include "model/result_table.h"

namespace waveprof::report {

struct TableLayout {
  size_t most_rows = SIZE_MAX;
  // Saves a line: the title takes the place of the heading of the names.
  bool has_title_as_heading = false;
  // Of the first columns, so that tables that follow each other line up.
  std::span<const size_t> least_widths;
};

// How many rows the terminal would show if it had room.
size_t terminal_row_count(const model::ResultTable& table);

// Names come last, where they can be cut. Gives "" for a table that has nothing to show.
std::string table_text(const model::ResultTable& table, const TableLayout& layout);
// The terminal's columns and rows, for a comment on a pull request.
std::string table_markdown(const model::ResultTable& table, size_t most_rows);
// Writes the object that web/src/data.ts calls Table.
void write_page_table(JsonWriter& json, const model::ResultTable& table, size_t most_rows,
                      uint64_t origin_ns);
// A stretch of the page's timeline, which begins at `origin_ns`. An empty one is null.
void write_page_stretch(JsonWriter& json, uint64_t start_ns, uint64_t end_ns, uint64_t origin_ns);

}  // namespace waveprof::report
