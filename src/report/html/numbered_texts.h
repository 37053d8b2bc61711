#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/json_writer.h"
#include "report/terminal.h"

namespace waveprof::report {

// Lets the page's data name a text by its number. The empty text is 0.
class NumberedTexts {
 public:
  NumberedTexts() { number(""); }

  uint32_t number(std::string_view text) {
    const auto [entry, is_new] = numbers_.try_emplace(std::string(text), texts_.size());
    if (is_new) {
      texts_.push_back(&entry->first);
      bytes_ += text.size();
    }
    return entry->second;
  }

  // They stay whole if they fit in `room_bytes`.
  void write(JsonWriter& json, size_t room_bytes) const {
    constexpr size_t kShortest = 40;
    const size_t width =
        bytes_ <= room_bytes ? SIZE_MAX : std::max(room_bytes / texts_.size(), kShortest);
    json.array(texts_, [&](const std::string* text) { json.value(elide(*text, width)); });
  }

 private:
  std::unordered_map<std::string, uint32_t> numbers_;
  std::vector<const std::string*> texts_;
  size_t bytes_ = 0;
};

}  // namespace waveprof::report
