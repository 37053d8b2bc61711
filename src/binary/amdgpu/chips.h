#pragma once

#include <cstdint>

namespace waveprof::binary::amdgpu {

struct Chip {
  uint8_t machine;  // the low byte of an ELF header's flags
  const char* name;
  int generation;       // 9 to 12
  unsigned first_llvm;  // older versions abort when asked to disassemble for it
};

inline constexpr unsigned kLlvmForEveryChip = 22;

const Chip* find_chip(uint32_t elf_flags);  // or null

}  // namespace waveprof::binary::amdgpu
