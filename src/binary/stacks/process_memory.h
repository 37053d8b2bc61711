// Reads a process's memory where any address may be garbage.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace waveprof::binary {

inline constexpr uint64_t kPageBytes = 4096;

class ProcessMemory {
 public:
  virtual bool read(uint64_t address, void* bytes, size_t count) = 0;

  // Zero where it cannot be read.
  template <class T = uint64_t>
  T at(uint64_t address) {
    T value;
    return read(address, &value, sizeof value) ? value : T{};
  }

  // Up to its zero byte.
  std::string text_at(uint64_t address, size_t longest = 256) {
    std::string text;
    while (text.size() < longest) {
      const char letter = at<char>(address + text.size());
      if (letter == '\0') break;
      text += letter;
    }
    return text;
  }

 protected:
  ~ProcessMemory() = default;
};

// The calling process's. Safe in a signal handler, but changes errno.
class OwnMemory final : public ProcessMemory {
 public:
  bool read(uint64_t address, void* bytes, size_t count) override;
  // Drops what is known about the mappings, which may have changed.
  void forget() { readable_pages_ = {}; }
  // A read-only segment of a loaded file, for as long as that stays loaded; empty on failure.
  std::string_view view(uint64_t address, uint64_t size);

 private:
  bool readable(uint64_t address);

  std::array<uint64_t, 128> readable_pages_{};
};

}  // namespace waveprof::binary
