// The memory of another process, and the files that are mapped in it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace waveprof::launch {

// A stretch of code that comes from a file.
struct MappedCode {
  uint64_t start;
  uint64_t end;
  uint64_t offset;
  std::string path;      // as the process knows it
  std::string readable;  // the same file for us, even from another mount namespace

  // What was added to the link-time addresses of `file`, which is this one.
  uint64_t bias(const binary::ElfFile& file) const;
};

// Empty once the process has ended.
std::vector<MappedCode> mapped_code(uint32_t pid);
// The address of a symbol of a loaded library whose file name starts with `library`, or 0.
uint64_t find_export(uint32_t pid, std::string_view library, std::string_view name);

class ProcessMemory {
 public:
  explicit ProcessMemory(uint32_t pid);
  ProcessMemory(const ProcessMemory&) = delete;
  ~ProcessMemory();

  // Stops short where nothing is mapped.
  std::string read(uint64_t address, size_t bytes) const;
  // Read-only code too.
  void write(uint64_t address, std::string_view bytes) const;

 private:
  uint32_t pid_;
  int file_;
};

// An Error that says why the system does not let us trace the process, from errno.
[[noreturn]] void fail_to_trace(uint32_t pid);

}  // namespace waveprof::launch
