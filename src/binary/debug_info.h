// Source lines and inlined calls from DWARF. Addresses are link-time ones. A compilation unit is
// read when an address first falls in it, so a few look-ups in a huge library stay cheap.
// One thread at a time may use a DebugInfo.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "binary/elf_file.h"

namespace waveprof::binary {

struct SourceLine {
  std::string file;  // absolute where the compiler recorded its folder; "" when unknown
  uint32_t line = 0;
};

struct SourceFrame {
  std::string function;  // demangled; "" when unknown
  SourceLine source;
};

class DebugInfo {
 public:
  // `file` must outlive this. Without DWARF in it, every look-up gives nothing.
  explicit DebugInfo(const ElfFile& file);
  ~DebugInfo();

  bool empty() const;
  SourceLine line_at(uint64_t address);
  // Innermost first: the inlined calls at `address`, then the function that holds them.
  std::vector<SourceFrame> frames_at(uint64_t address);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace waveprof::binary
