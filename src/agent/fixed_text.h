#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

namespace waveprof::agent {

// Builds text without allocating. What does not fit is cut off.
template <size_t kCapacity>
class FixedText {
 public:
  FixedText& add(std::string_view piece) {
    size_ += piece.copy(text_ + size_, kCapacity - 1 - size_);
    text_[size_] = '\0';
    return *this;
  }

  FixedText& add(uint64_t number) {
    char digits[20];
    return add({digits, std::to_chars(digits, digits + sizeof digits, number).ptr});
  }

  FixedText& clear() {
    size_ = 0;
    return add("");
  }

  const char* c_str() const { return text_; }
  std::string_view view() const { return {text_, size_}; }

 private:
  char text_[kCapacity] = {};
  size_t size_ = 0;
};

}  // namespace waveprof::agent
