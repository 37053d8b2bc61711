// Makes JSON of text whose writer put strings between quotes without escaping them. PyTorch does,
// with Windows paths, names that hold quotes or line breaks, and bytes that are not UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace waveprof::formats {

// Valid JSON passes unchanged, and so does damage of any other kind. Lines keep their numbers.
class JsonRepair {
 public:
  // Takes the next piece of text, of which the first starts outside a string, and appends what is
  // ready to `json`. The rest is held back until it is clear where its strings end.
  void add(std::string_view piece, bool is_last, std::string& json);

  uint64_t repaired_strings() const { return repaired_strings_; }
  size_t held_bytes() const { return held_.size(); }

 private:
  std::string held_;
  bool follows_colon_ = false;
  bool follows_name_ = false;  // the string before was "name"
  uint64_t repaired_strings_ = 0;
};

}  // namespace waveprof::formats
