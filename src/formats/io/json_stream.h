// Reads a JSON file of any size, plain or compressed, in one forward pass and about 2 MB of memory.
//
// The stream stands at a value. The caller walks into the large objects and arrays, and has the
// small values in them parsed. Each method but at_array() reads one value and moves past it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "formats/io/input_file.h"
#include "formats/io/json_reader.h"
#include "formats/io/json_repair.h"
#include "formats/io/progress.h"

namespace waveprof::formats {

class JsonStream {
 public:
  enum class BadStrings { kRefuse, kRepair };
  // A value lasts only for the call.
  using Parse = std::function<void(JsonValue&)>;

  explicit JsonStream(const std::string& path, BadStrings bad_strings = BadStrings::kRefuse);

  bool at_array();

  // These call `visit` with the stream at each value. One that it does not read is skipped.
  void for_each_field(const std::function<void(std::string_view key)>& visit);
  void for_each_element(const std::function<void()>& visit);

  // When strings are repaired, the first Error from a `parse` starts the repairs, and it is called
  // again with the same values. So it must do nothing that cannot be done twice.
  void read(const Parse& parse);
  // For a long array of small values: `parse` gets an array of the next few thousand. `use` is
  // called once after each block, while its text is still valid.
  void for_each_block(const Parse& parse, const std::function<void()>& use);
  void for_each_record(const Parse& parse);

  // After the outermost value.
  void expect_end();

  // A second stream of the same file can go forward to where this one was.
  uint64_t offset() const { return offset_; }
  void skip_to(uint64_t offset);

  uint64_t repaired_strings() const { return repair_ ? repair_->repaired_strings() : 0; }

 private:
  enum class Amount { kOneValue, kManyValues };

  std::string_view pending() const { return {buffer_.data() + start_, end_ - start_}; }
  bool read_more();
  void consume(size_t bytes);
  char peek();
  void expect(char token, std::string_view description);
  [[noreturn]] void fail_expected(std::string_view expected);
  bool goes_on_until(char closing);
  std::string read_key();
  void visit_or_skip(const std::function<void()>& visit);
  size_t find_cut(Amount amount);
  size_t parse_as_array(Amount amount, const Parse& parse);
  void repair_from(size_t start, size_t size);
  bool start_repairs();

  InputFile file_;
  BadStrings bad_strings_;
  std::optional<JsonRepair> repair_;
  JsonDocument document_;
  // One spare byte, what was consumed, the pending text, and padding.
  std::string buffer_;
  size_t start_ = 1;
  size_t end_ = 1;
  bool file_ended_ = false;
  uint64_t offset_ = 0;  // of the pending text, as is `place_`
  TextPlace place_;
  int depth_ = 0;
  Progress progress_;
};

}  // namespace waveprof::formats
