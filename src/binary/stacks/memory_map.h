#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace waveprof::binary {

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  uint64_t inode = 0;
  bool executable = false;
  const char* path = "";    // or the kernel's name, such as [vdso]
  uint64_t file_start = 0;  // where the first bytes of the same file are mapped, or 0
};

// Searches /proc/PID/maps without allocating, and with no cancellation point.
class MemoryMap {
 public:
  explicit MemoryMap(uint32_t pid);  // 0 for the calling process

  // The result's path lasts until the next call.
  std::optional<Mapping> find(uint64_t address);
  // Where a byte of a file is mapped.
  std::optional<uint64_t> address_of_offset(uint64_t inode, uint64_t offset);

 private:
  template <class Test>
  std::optional<Mapping> find_first(Test test);
  char* next_line(int descriptor);

  std::array<char, 32> path_{};
  std::array<char, 8192> buffer_;
  size_t consumed_ = 0;
  size_t filled_ = 0;
};

}  // namespace waveprof::binary
