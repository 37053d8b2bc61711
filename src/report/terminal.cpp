#include "report/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/kernel_name.h"
#include "base/text.h"

namespace waveprof::report {
namespace {

constexpr size_t kGap = 2;
constexpr size_t kNarrowestElided = 14;
constexpr size_t kFoldedIndent = 10;

bool starts_character(char byte) {
  return (byte & 0xc0) != 0x80;
}

std::optional<size_t> stated_width() {
  return parse_unsigned(environment("COLUMNS"));
}

std::optional<size_t> known_width() {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    winsize size{};
    if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  }
  return stated_width();
}

size_t columns_on_first_line(const std::vector<size_t>& widths, size_t width) {
  if (!output_has_width()) return widths.size();
  size_t count = 0;
  for (size_t total = 0; count < widths.size(); ++count) {
    total += kGap + widths[count];
    if (total > width && count > 0) break;
  }
  return count;
}

}  // namespace

std::string format_bar(double share, size_t width) {
  const double filled = std::isfinite(share) ? std::round(share * width) : 0;
  std::string bar;
  for (size_t i = 0; i < width; ++i) bar += i < filled ? "█" : "·";
  return bar;
}

size_t terminal_width() {
  return known_width().value_or(100);
}

bool output_has_width() {
  return isatty(STDOUT_FILENO) != 0 || stated_width().has_value();
}

size_t characters(std::string_view text) {
  return std::count_if(text.begin(), text.end(), starts_character);
}

std::string elide(std::string_view text, size_t width) {
  if (characters(text) <= width) return std::string(text);
  size_t end = 0;
  for (size_t seen = 0; !starts_character(text[end]) || ++seen < width;) ++end;
  return std::string(text.substr(0, end)) + "…";
}

std::string wrap(std::string_view text, size_t indent, size_t width) {
  const std::string safe = printable(text);
  std::string lines;
  size_t column = 0;
  for (const std::string_view word : split(safe, " ")) {
    if (column > 0 && column + 1 + characters(word) > width) {
      lines += '\n';
      column = 0;
    }
    const size_t blanks = column == 0 ? indent : 1;
    lines.append(blanks, ' ').append(word);
    column += blanks + characters(word);
  }
  return lines + '\n';
}

void shorten_column(std::span<std::vector<std::string>> rows, size_t column, size_t width) {
  std::vector<std::string> names;
  for (std::vector<std::string>& row : rows) names.push_back(std::move(row[column]));
  names = shorten_names(names, width);
  for (size_t i = 0; i < rows.size(); ++i) rows[i][column] = std::move(names[i]);
}

TextTable::TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {
  std::vector<std::string> titles;
  titles.reserve(columns_.size());
  for (const Column& column : columns_) titles.push_back(column.title);
  add_row(std::move(titles));
}

void TextTable::add_row(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::vector<size_t> TextTable::column_widths(size_t width) const {
  std::vector<size_t> widths(columns_.size());
  size_t total = 0;
  for (size_t i = 0; i < widths.size(); ++i) {
    for (const auto& row : rows_) widths[i] = std::max(widths[i], characters(row[i]));
    if (columns_[i].can_be_cut()) widths[i] = std::min(widths[i], width);
    total += kGap + widths[i];
  }
  for (; total > width; --total) {
    size_t* widest = nullptr;
    for (size_t i = 0; i < widths.size(); ++i) {
      const bool can_shrink = columns_[i].can_be_cut() && widths[i] > kNarrowestElided;
      if (can_shrink && (widest == nullptr || widths[i] > *widest)) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

std::string TextTable::render(size_t width) const {
  const std::vector<size_t> widths = column_widths(width);
  std::vector<std::vector<std::string>> shortened;
  for (size_t i = 0; i < widths.size(); ++i) {
    if (columns_[i].align != Align::kKernelNames) continue;
    if (shortened.empty()) shortened = rows_;
    shorten_column(std::span(shortened).subspan(1), i, widths[i]);
  }
  const size_t fitting = columns_on_first_line(widths, width);
  const auto& rows = shortened.empty() ? rows_ : shortened;
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < fitting; ++i) {
      const std::string cell = elide(row[i], widths[i]);
      const std::string padding(widths[i] - std::min(widths[i], characters(cell)), ' ');
      line.append(kGap, ' ');
      line += columns_[i].align == Align::kRight ? padding + cell : cell + padding;
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
    if (&row != rows.data()) text += fold(row, fitting, width);
  }
  return text;
}

std::string TextTable::fold(const std::vector<std::string>& row, size_t first, size_t width) const {
  std::vector<std::string> cells;
  for (size_t i = first; i < row.size(); ++i) {
    if (row[i].empty()) continue;
    const std::string cell = columns_[i].can_be_cut() ? elide(row[i], width / 2) : row[i];
    cells.push_back(columns_[i].title.empty() ? cell : columns_[i].title + ": " + cell);
  }
  return cells.empty() ? "" : wrap(join(cells, "; "), kFoldedIndent, width);
}

}  // namespace waveprof::report
