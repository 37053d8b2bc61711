#include "report/console_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "report/terminal.h"

namespace waveprof::report {
namespace {

using Align = TextTable::Align;
using Texts = std::vector<std::string>;

constexpr size_t kMostDecimals = 6;
constexpr size_t kNarrowestText = 24;
constexpr size_t kGap = 2;

// Null for any other cell, and for a real that needs an exponent.
const double* ordinary_real(const model::Cell& cell) {
  const auto* real = std::get_if<double>(&cell);
  if (real == nullptr) return nullptr;
  return *real == 0 || (std::abs(*real) >= 0.001 && std::abs(*real) < 1e15) ? real : nullptr;
}

size_t decimals_of(double real) {
  const std::string digits = fmt::format("{:.{}f}", real, kMostDecimals);
  return digits.find_last_not_of('0') - digits.find('.');
}

struct Column {
  std::string title;
  size_t decimals = 1;  // that its reals need, so that their points line up
  size_t width = 0;
  bool has_text = false;

  void consider(const model::Cell& cell) {
    has_text |= std::holds_alternative<std::string>(cell);
    if (const double* real = ordinary_real(cell)) decimals = std::max(decimals, decimals_of(*real));
  }

  std::string show(const model::Cell& cell) {
    const double* real = ordinary_real(cell);
    std::string text = real != nullptr ? fmt::format("{:.{}f}", *real, decimals) : plain_text(cell);
    width = std::max(width, characters(printable(text)));
    return text;
  }

  size_t least_width() const {
    return std::max(characters(title), has_text ? std::min(width, kNarrowestText) : width);
  }

  Align alignment(bool may_be_cut) const {
    if (!has_text) return Align::kRight;
    if (!may_be_cut) return Align::kLeft;
    return contains(to_lower(title), "name") ? Align::kKernelNames : Align::kLeftElided;
  }
};

std::string as_records(const std::vector<Column>& columns, const std::vector<Texts>& rows) {
  size_t width = 0;
  for (const Column& column : columns) width = std::max(width, characters(column.title));
  std::string text;
  for (const Texts& row : rows) {
    if (!text.empty()) text += '\n';
    for (size_t i = 0; i < columns.size(); ++i) {
      text += fmt::format("  {:<{}}  {}", printable(columns[i].title), width, printable(row[i]));
      text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
    }
  }
  return text;
}

}  // namespace

std::string console_text(const Texts& titles, const RowReader& next_row) {
  std::vector<Column> columns;
  for (const std::string& title : titles) columns.push_back({title});
  std::vector<model::ResultRow> cells;
  for (model::ResultRow row; next_row(row); cells.push_back(row)) {
    for (size_t i = 0; i < row.size(); ++i) columns[i].consider(row[i]);
  }
  std::vector<Texts> rows;
  for (model::ResultRow& row : cells) {
    Texts& texts = rows.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) texts.push_back(columns[i].show(row[i]));
    row = model::ResultRow();
  }

  // A lone column has no others to make room for.
  const bool must_fit = output_has_width() && columns.size() > 1 && !rows.empty();
  const size_t width = must_fit ? terminal_width() : SIZE_MAX;
  size_t least_width = 0;
  for (const Column& column : columns) least_width += kGap + column.least_width();
  if (least_width / 2 > width) return as_records(columns, rows);

  // Rather than cut text to nothing, the table puts the last cells of each row below it.
  const bool is_folded = least_width > width;
  std::vector<TextTable::Column> layout;
  for (size_t i = 0; i < columns.size(); ++i) {
    layout.push_back({columns[i].title, columns[i].alignment(must_fit && !is_folded)});
    if (is_folded && columns[i].has_text) shorten_column(rows, i, columns[i].least_width());
  }
  TextTable table(std::move(layout));
  for (Texts& row : rows) table.add_row(std::move(row));
  return table.render(width);
}

}  // namespace waveprof::report
