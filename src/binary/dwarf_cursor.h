#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace waveprof::binary {

// Reads DWARF's encodings from untrusted bytes. Reading past the end gives zeros and sets
// failed(). It neither allocates nor throws, so signal handlers can use it.
class DwarfCursor {
 public:
  // `address` is where the first byte is loaded, for pointers that are relative to themselves.
  explicit DwarfCursor(std::string_view bytes, uint64_t address = 0)
      : rest_(bytes), end_address_(address + bytes.size()) {}

  bool failed() const { return failed_; }
  bool at_end() const { return rest_.empty(); }
  uint64_t address() const { return end_address_ - rest_.size(); }
  std::string_view rest() const { return rest_; }

  void give_up() {
    failed_ = true;
    rest_ = {};
  }

  std::string_view take(uint64_t count) {
    if (count > rest_.size()) {
      give_up();
      return {};
    }
    const std::string_view taken(rest_.begin(), rest_.begin() + count);
    rest_.remove_prefix(count);
    return taken;
  }

  DwarfCursor take_cursor(uint64_t count) {
    const uint64_t start = address();
    return DwarfCursor(take(count), start);
  }

  template <class T>
  T fixed() {
    T value{};
    const std::string_view bytes = take(sizeof value);
    if (!bytes.empty()) std::memcpy(&value, bytes.begin(), sizeof value);
    return value;
  }

  uint64_t unsigned_leb() { return leb(false); }
  int64_t signed_leb() { return static_cast<int64_t>(leb(true)); }
  std::string_view block() { return take(unsigned_leb()); }

 private:
  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const auto byte = fixed<uint8_t>();
      value |= static_cast<uint64_t>(byte & 0x7f) << shift;
      shift += 7;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0 && shift < 64) value |= ~uint64_t{0} << shift;
      return value;
    }
    give_up();
    return 0;
  }

  std::string_view rest_;
  uint64_t end_address_;
  bool failed_ = false;
};

}  // namespace waveprof::binary
