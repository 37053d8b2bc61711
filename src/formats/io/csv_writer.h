#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace waveprof::formats {

// Whether a spreadsheet would run this text, apostrophes in front aside. The writer puts an
// apostrophe before such a cell, and the reader takes it off again.
bool looks_like_formula(std::string_view text);

class CsvWriter {
 public:
  using Output = std::function<void(std::string_view)>;  // gets one row at a time
  enum class Quoting { kWhereNeeded, kAllText };

  explicit CsvWriter(Output output, Quoting quoting = Quoting::kWhereNeeded);

  CsvWriter& cell(std::string_view text);
  CsvWriter& cell(double number);  // as Python prints it (100.0, 1e+16); NaN is an empty cell
  CsvWriter& cell(std::signed_integral auto number) { return signed_cell(number); }
  CsvWriter& cell(std::unsigned_integral auto number) { return unsigned_cell(number); }
  CsvWriter& raw(std::string_view number);  // formatted already, or "" for an empty cell
  void end_row();

  void row(const auto&... cells) {
    (cell(cells), ...);
    end_row();
  }

 private:
  CsvWriter& signed_cell(int64_t number);
  CsvWriter& unsigned_cell(uint64_t number);

  Output output_;
  Quoting quoting_;
  std::string row_;
};

// The shortest text that reads back as `number`, as Python prints it.
std::string format_real(double number);

}  // namespace waveprof::formats
