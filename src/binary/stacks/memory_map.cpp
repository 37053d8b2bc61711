#include "binary/stacks/memory_map.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstring>

namespace waveprof::binary {
namespace {

std::string_view take_field(std::string_view& line, char separator) {
  const std::string_view field = line.substr(0, line.find(separator));
  line.remove_prefix(field.size());
  while (line.starts_with(separator)) line.remove_prefix(1);
  return field;
}

uint64_t take_number(std::string_view& line, char separator, int base) {
  const std::string_view field = take_field(line, separator);
  uint64_t value = 0;
  std::from_chars(field.begin(), field.end(), value, base);
  return value;
}

}  // namespace

MemoryMap::MemoryMap(uint32_t pid) {
  // The maps of /proc/self are empty once the main thread has ended.
  std::snprintf(path_.data(), path_.size(), pid == 0 ? "/proc/thread-self/maps" : "/proc/%u/maps",
                pid);
  if (pid == 0 && access(path_.data(), R_OK) != 0) std::strcpy(path_.data(), "/proc/self/maps");
}

char* MemoryMap::next_line(int descriptor) {
  while (true) {
    char* line = buffer_.data() + consumed_;
    if (auto* end = static_cast<char*>(std::memchr(line, '\n', filled_ - consumed_))) {
      *end = '\0';
      consumed_ = end + 1 - buffer_.data();
      return line;
    }
    filled_ -= consumed_;
    consumed_ = 0;
    std::memmove(buffer_.data(), line, filled_);
    const long count =
        syscall(SYS_read, descriptor, buffer_.data() + filled_, buffer_.size() - filled_);
    if (count <= 0) return nullptr;
    filled_ += count;
  }
}

template <class Test>
std::optional<Mapping> MemoryMap::find_first(Test test) {
  const int descriptor = syscall(SYS_openat, AT_FDCWD, path_.data(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return std::nullopt;
  consumed_ = filled_ = 0;
  Mapping mapping;
  uint64_t started_inode = 0;
  uint64_t started_at = 0;
  while (char* text = test(mapping) ? nullptr : next_line(descriptor)) {
    std::string_view line = text;
    mapping.start = take_number(line, '-', 16);
    mapping.end = take_number(line, ' ', 16);
    mapping.executable = take_field(line, ' ').find('x') != std::string_view::npos;
    mapping.offset = take_number(line, ' ', 16);
    take_field(line, ' ');
    const uint64_t inode = take_number(line, ' ', 10);
    mapping.inode = inode;
    mapping.path = line.begin();

    constexpr std::string_view kDeleted = " (deleted)";
    if (line.ends_with(kDeleted)) text[line.end() - text - kDeleted.size()] = '\0';
    const bool is_file = inode != 0 || line == "[vdso]";
    if (is_file && mapping.offset == 0) {
      started_inode = inode;
      started_at = mapping.start;
    }
    mapping.file_start = is_file && inode == started_inode ? started_at : 0;
  }
  syscall(SYS_close, descriptor);
  return test(mapping) ? std::optional(mapping) : std::nullopt;
}

std::optional<Mapping> MemoryMap::find(uint64_t address) {
  const auto found = find_first([&](const Mapping& mapping) { return address < mapping.end; });
  return found && found->start <= address ? found : std::nullopt;
}

std::optional<uint64_t> MemoryMap::address_of_offset(uint64_t inode, uint64_t offset) {
  const auto found = find_first([&](const Mapping& mapping) {
    return mapping.inode == inode && offset - mapping.offset < mapping.end - mapping.start;
  });
  return found ? std::optional(found->start + offset - found->offset) : std::nullopt;
}

}  // namespace waveprof::binary
