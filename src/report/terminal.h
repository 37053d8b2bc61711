// What every terminal view is made of.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.h"

namespace waveprof::report {

// The first `count` of `rows`, or all of them.
auto first_of(const auto& rows, size_t count) {
  return std::span(rows.data(), std::min(rows.size(), count));
}

std::string format_bar(double share, size_t width);

// The width of the terminal on stdout or stderr, or $COLUMNS, or 100.
size_t terminal_width();
// A file or a pipe has none, unless $COLUMNS is set.
bool output_has_width();
size_t characters(std::string_view text);
// Shortens `text` to `width` characters with an ellipsis.
std::string elide(std::string_view text, size_t width);
// Breaks `text` at spaces into lines that start with `indent` blanks and fit `width`.
std::string wrap(std::string_view text, size_t indent, size_t width);

// Shortens the kernels' names in one column of `rows` to `width` characters, and keeps them
// distinct.
void shorten_column(std::span<std::vector<std::string>> rows, size_t column, size_t width);

// Aligned columns. Cells are made printable, so names cannot drive the terminal.
class TextTable {
 public:
  // kKernelNames is kLeftElided, but keeps the words that tell the column's names apart.
  enum class Align { kRight, kLeft, kLeftElided, kKernelNames };
  struct Column {
    std::string title;
    Align align = Align::kRight;

    bool can_be_cut() const { return align == Align::kLeftElided || align == Align::kKernelNames; }
  };

  explicit TextTable(std::vector<Column> columns);
  void add_row(std::vector<std::string> cells);
  // Elided columns give way until a line fits `width`. If that is not enough for a terminal, the
  // last cells of each row go below it.
  std::string render(size_t width = terminal_width()) const;

 private:
  std::vector<size_t> column_widths(size_t width) const;
  std::string fold(const std::vector<std::string>& row, size_t first, size_t width) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace waveprof::report
