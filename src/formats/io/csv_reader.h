// Reads CSV as tools write it and as spreadsheets save it: a byte order mark, any line ending,
// commas, semicolons or tabs, decimal commas, a title above the header, empty rows, and columns in
// any order or case. The file may be compressed. Memory does not grow with its size.
//
// The file is cut into blocks of whole rows, which several threads can parse at once.
#pragma once

#include <atomic>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/io/input_file.h"

namespace waveprof::formats {

class CsvRows;

class CsvFile {
 public:
  // A column that the file lacks. Its cells read as empty.
  static constexpr int kAbsent = -1;

  // The header is the first line that has one of `known_columns`, or else the first with text.
  explicit CsvFile(const std::string& path, std::span<const std::string_view> known_columns = {});

  const std::string& path() const { return input_.path(); }
  const std::vector<std::string>& columns() const { return columns_; }
  int find(std::string_view name) const;  // or kAbsent
  int find_any(std::initializer_list<std::string_view> names) const;
  int require(std::string_view name) const;
  bool has(std::string_view name) const { return find(name) != kAbsent; }
  double share_read() const { return share_read_; }
  // After the rows: says so if a number was taken that a spreadsheet had rounded. Otherwise "".
  const std::string& rounding_note() const { return rounding_note_; }

  // Either of these reads the rows, once.
  void for_each_row(const std::function<void(const CsvRows&)>& visit);
  // `parse` gets each block, on any thread. What it returns is then called in file order, one at a
  // time, while the block's text is still valid. The first error in the file is the one thrown.
  using Delivery = std::function<void()>;
  void parse_in_parallel(const std::function<Delivery(CsvRows&)>& parse);

 private:
  friend class CsvRows;
  struct Block;

  void read_header(std::span<const std::string_view> known_columns);
  bool next_block(Block& block);

  InputFile input_;
  std::string unread_;  // taken from the input, and in no block yet
  bool input_ended_ = false;
  uint64_t next_line_ = 1;
  uint64_t header_line_ = 1;
  std::string header_text_;
  std::vector<std::string> columns_;
  char separator_ = ',';
  char line_end_ = '\n';
  std::atomic<double> share_read_ = 0;
  mutable std::atomic<bool> has_rounding_ = false;
  mutable std::string rounding_note_;
};

// A cursor over one block. A cell that is not what was asked for is an Error with file and line.
class CsvRows {
 public:
  bool next();
  // The same, but quicker where rows often begin with the same `leading_cells` as the one before.
  bool next(size_t leading_cells);
  // Whether they did so in that call.
  bool repeats() const { return repeats_; }

  // Valid as long as the block. Quotes, and the blanks outside them, are gone.
  std::string_view text(int column) const;
  // The cell as stored, which is quicker to compare with the row before.
  std::string_view raw(int column) const {
    if (column < 0) return {};
    return {bytes_ + starts_[column], starts_[column + 1] - starts_[column] - 1};
  }
  bool empty(int column) const { return text(column).empty(); }
  // Decimal or 0x hex, with all 64 bits. 1.62068E+14 is taken, with a rounding_note().
  uint64_t integer(int column) const;
  uint64_t integer_or(int column, uint64_t if_empty) const;
  double real(int column) const;  // NaN if empty

  uint64_t line() const;  // slow; for messages
  [[noreturn]] void fail_expected(int column, std::string_view expected) const;

 private:
  friend class CsvFile;
  CsvRows(const CsvFile& file, std::string_view block, uint64_t first_line);

  size_t split_row(size_t known_cells);
  bool skip_repeated_cells(size_t count);
  void scan_chunk();
  bool is_data(size_t cell_count) const;
  uint64_t unusual_integer(int column) const;
  double unusual_real(int column) const;

  const CsvFile& file_;
  const char* bytes_;  // ends with a line end, and is padded so that whole chunks can be loaded
  uint32_t size_;
  uint64_t first_line_;
  bool repeats_ = false;
  uint32_t position_ = 0;
  uint32_t next_chunk_ = 0;
  uint64_t cell_ends_ = 0;  // a bit for each byte of the current chunk
  uint64_t row_ends_ = 0;
  uint64_t inside_quotes_ = 0;  // all ones or zero
  std::vector<uint32_t> starts_;
  mutable std::forward_list<std::string> unescaped_;
};

}  // namespace waveprof::formats
