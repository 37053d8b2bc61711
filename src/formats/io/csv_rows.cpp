// Splits a block of CSV into cells, and turns cells into values.
#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "formats/io/byte_masks.h"
#include "formats/io/csv_reader.h"
#include "formats/io/csv_writer.h"

namespace waveprof::formats {
namespace {

constexpr uint64_t kEachByte = 0x0101010101010101;

// Reads 1 to 8 digits at once. Sets bits of `bad` if they are not all digits.
inline uint64_t read_digits(const char* digits, size_t count, uint64_t& bad) {
  uint64_t word = 0;
  std::memcpy(&word, digits, sizeof word);
  word = (word ^ ('0' * kEachByte)) << (8 * (8 - count));
  bad |= (word | (word + 6 * kEachByte)) & (0xf0 * kEachByte);
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
  return (word * 10000 + (word >> 32)) & 0xffffffff;
}

// Takes nothing but up to 19 digits, which cannot overflow. Reads up to 7 bytes past the cell.
inline bool read_plain_integer(std::string_view cell, uint64_t& value) {
  if (cell.ends_with('\r')) cell.remove_suffix(1);
  if (cell.empty() || cell.size() > 19) return false;
  uint64_t bad = 0;
  const size_t leading = (cell.size() - 1) % 8 + 1;
  value = read_digits(cell.begin(), leading, bad);
  for (size_t at = leading; at < cell.size(); at += 8) {
    value = value * 100'000'000 + read_digits(cell.begin() + at, 8, bad);
  }
  return bad == 0;
}

inline bool is_blank(char letter) {
  return letter == ' ' || letter == '\r' || letter == '\t' || letter == '\n';
}

// Whether this is 1,234 or 1.234.567, say.
bool has_digit_groups(std::string_view cell) {
  const std::vector<std::string_view> groups = split(cell, ".,' \xc2\xa0\xe2\x80\xaf");
  return groups.size() > 1 && groups[1].size() == 3 && groups[0].size() <= 3 &&
         parse_integer(groups[0]).value_or(0) != 0 && parse_integer(groups[1]);
}

constexpr std::string_view kWithoutGroups = "a number without thousands separators";

}  // namespace

CsvRows::CsvRows(const CsvFile& file, std::string_view block, uint64_t first_line)
    : file_(file),
      bytes_(block.begin()),
      size_(block.size()),
      first_line_(first_line),
      starts_(file.columns_.size() + 1 + kChunkBytes) {}

void CsvRows::scan_chunk() {
  const char* const chunk = bytes_ + next_chunk_;
  const uint64_t unquoted = ~quoted_bytes(chunk, inside_quotes_);
  row_ends_ = bytes_equal_to(chunk, file_.line_end_) & unquoted;
  cell_ends_ = row_ends_ | (bytes_equal_to(chunk, file_.separator_) & unquoted);
  next_chunk_ += kChunkBytes;
}

size_t CsvRows::split_row(size_t known_cells) {
  size_t count = known_cells;
  starts_[0] = position_;
  for (;; scan_chunk()) {
    if (count + 1 + kChunkBytes > starts_.size()) starts_.resize(2 * starts_.size());
    const uint64_t this_row = row_ends_ ^ (row_ends_ - 1);  // all ones if it ends in a later chunk
    const uint32_t after_first_byte = next_chunk_ - kChunkBytes + 1;
    uint32_t* const starts = starts_.data();
    for (uint64_t ends = cell_ends_ & this_row; ends != 0; ends &= ends - 1) {
      starts[++count] = after_first_byte + std::countr_zero(ends);
    }
    if (row_ends_ == 0) continue;
    cell_ends_ &= ~this_row;
    row_ends_ &= ~this_row;
    position_ = starts[count];
    return count;
  }
}

bool CsvRows::is_data(size_t cell_count) const {
  const std::string_view row(bytes_ + starts_[0], position_ - starts_[0] - 1);
  if (row == file_.header_text_) return false;  // files joined with cat
  size_t filled = cell_count;
  if (cell_count != file_.columns_.size() || row.empty() || row.back() < '0' || row.back() > '9') {
    while (filled > 0 && empty(static_cast<int>(filled) - 1)) --filled;
  }
  if (filled == 0) return false;
  if (cell_count < file_.columns_.size() || filled > file_.columns_.size()) {
    fail("{}:{}: expected {} cells as in the header, found {}", file_.path(), line(),
         file_.columns_.size(), cell_count);
  }
  return true;
}

bool CsvRows::next() {
  while (position_ < size_) {
    if (is_data(split_row(0))) return true;
  }
  return false;
}

bool CsvRows::skip_repeated_cells(size_t count) {
  const uint32_t length = starts_[count] - starts_[0];
  if (length == 0 || position_ + length >= size_) return false;
  if (std::memcmp(bytes_ + position_, bytes_ + starts_[0], length) != 0) return false;
  const uint32_t distance = position_ - starts_[0];
  for (uint32_t& start : std::span(starts_).first(count + 1)) start += distance;
  next_chunk_ = position_ + length;
  inside_quotes_ = 0;
  scan_chunk();
  return true;
}

bool CsvRows::next(size_t leading_cells) {
  repeats_ = leading_cells < file_.columns_.size() && skip_repeated_cells(leading_cells) &&
             is_data(split_row(leading_cells));
  return repeats_ || next();
}

std::string_view CsvRows::text(int column) const {
  std::string_view cell = raw(column);
  while (!cell.empty() && is_blank(cell.back())) cell.remove_suffix(1);
  while (!cell.empty() && is_blank(cell.front())) cell.remove_prefix(1);
  if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
    cell = cell.substr(1, cell.size() - 2);
    if (cell.find('"') != std::string_view::npos) {
      cell = unescaped_.emplace_front(replace_all(cell, "\"\"", "\""));
    }
  }
  if (cell.starts_with('\'') && looks_like_formula(cell)) cell.remove_prefix(1);
  return cell;
}

uint64_t CsvRows::integer(int column) const {
  uint64_t value = 0;
  return read_plain_integer(raw(column), value) ? value : unusual_integer(column);
}

uint64_t CsvRows::integer_or(int column, uint64_t if_empty) const {
  if (column < 0) return if_empty;
  uint64_t value = 0;
  if (read_plain_integer(raw(column), value)) return value;
  return empty(column) ? if_empty : unusual_integer(column);
}

uint64_t CsvRows::unusual_integer(int column) const {
  const std::string_view cell = trim(text(column));
  if (const auto value = parse_unsigned(cell)) return *value;
  if (has_digit_groups(cell)) fail_expected(column, kWithoutGroups);
  const size_t point = cell.find_first_of(".,");
  if (point != std::string_view::npos && cell.find_first_not_of('0', point + 1) >= cell.size()) {
    if (const auto value = parse_unsigned(cell.substr(0, point))) return *value;
  }
  const double value = parse_real(replace_all(cell, ",", ".")).value_or(-1);
  const bool has_exponent = cell.find_first_of("eE") != std::string_view::npos;
  if (!has_exponent || !(value >= 0 && value <= 0x1p64) || value != std::floor(value)) {
    fail_expected(column, "a whole number from 0 to 2^64-1");
  }
  if (!file_.has_rounding_.exchange(true)) {
    file_.rounding_note_ = fmt::format(
        "{}:{}: {} is {}, rounded as spreadsheets do; results that use it are not exact",
        file_.path(), line(), file_.columns_[column], cell);
  }
  return value < 0x1p64 ? static_cast<uint64_t>(value) : std::numeric_limits<uint64_t>::max();
}

double CsvRows::real(int column) const {
  const std::string_view cell = raw(column);
  // Counters are whole numbers, which tools write in three ways.
  const size_t zeros = cell.ends_with(".0") ? 2 : cell.ends_with(".000000") ? 7 : 0;
  uint64_t whole = 0;
  if (read_plain_integer({cell.data(), cell.size() - zeros}, whole))
    return static_cast<double>(whole);
  if (file_.separator_ != ',') return unusual_real(column);
  double value = 0;
  const auto [stop, error] = std::from_chars(cell.begin(), cell.end(), value);
  return error == std::errc() && stop == cell.end() ? value : unusual_real(column);
}

double CsvRows::unusual_real(int column) const {
  const std::string_view cell = trim(text(column));
  if (cell.empty()) return std::numeric_limits<double>::quiet_NaN();
  // Semicolons come with decimal commas. Elsewhere 1,234 could be read in two ways.
  const bool decimal_comma = file_.separator_ == ';';
  const bool has_comma = cell.find(',') != std::string_view::npos;
  if (has_comma && !decimal_comma && has_digit_groups(cell)) fail_expected(column, kWithoutGroups);
  if (const auto value = parse_real(replace_all(cell, ",", "."))) return *value;
  fail_expected(column, has_digit_groups(cell) ? kWithoutGroups : "a number");
}

uint64_t CsvRows::line() const {
  return first_line_ + std::count(bytes_, bytes_ + starts_[0], file_.line_end_);
}

void CsvRows::fail_expected(int column, std::string_view expected) const {
  if (column < 0) fail("{}:{}: expected {}", file_.path(), line(), expected);
  fail("{}:{}: expected {} in {}, found '{}'", file_.path(), line(), expected,
       file_.columns_[column], printable(text(column).substr(0, 60)));
}

}  // namespace waveprof::formats
