#include "formats/io/csv_writer.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "base/text.h"

namespace waveprof::formats {

bool looks_like_formula(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  if (first == std::string_view::npos || first + 1 == text.size()) return false;
  return std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos &&
         !parse_real(text.substr(first));
}

std::string format_real(double number) {
  std::string text = fmt::format("{}", number);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

CsvWriter::CsvWriter(Output output, Quoting quoting)
    : output_(std::move(output)), quoting_(quoting) {}

CsvWriter& CsvWriter::cell(std::string_view text) {
  const bool quoted = quoting_ == Quoting::kAllText || trim(text).size() != text.size() ||
                      text.find_first_of(",\"\r\n") != std::string_view::npos;
  if (quoted) row_ += '"';
  if (looks_like_formula(text)) row_ += '\'';
  if (text.find('"') == std::string_view::npos) {
    row_ += text;
  } else {
    row_ += replace_all(text, "\"", "\"\"");
  }
  row_ += quoted ? "\"," : ",";
  return *this;
}

CsvWriter& CsvWriter::cell(double number) {
  return raw(std::isnan(number) ? "" : format_real(number));
}

CsvWriter& CsvWriter::signed_cell(int64_t number) {
  char digits[24];
  return raw({digits, std::to_chars(digits, std::end(digits), number).ptr});
}

CsvWriter& CsvWriter::unsigned_cell(uint64_t number) {
  char digits[24];
  return raw({digits, std::to_chars(digits, std::end(digits), number).ptr});
}

CsvWriter& CsvWriter::raw(std::string_view number) {
  row_ += number;
  row_ += ',';
  return *this;
}

void CsvWriter::end_row() {
  if (!row_.empty()) row_.pop_back();
  row_ += '\n';
  output_(row_);
  row_.clear();
}

}  // namespace waveprof::formats
