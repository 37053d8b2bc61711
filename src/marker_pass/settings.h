// The SQTT_* variables, which are read from the compiler's environment.
#pragma once

#include <llvm/Support/Error.h>

#include <cstdint>

namespace waveprof::marker_pass {

// What keeps the compiler from moving memory operations across a marker.
enum class Boundary { kNone, kAsm, kFence };

// Only the waves whose bit is set in all four write markers.
struct ScopeMasks {
  uint32_t wave = ~0U;
  uint32_t simd = 0xF;
  uint32_t cu = 0x3;
  uint32_t workgroup = ~0U;
};

struct Settings {
  uint32_t function_threshold = 0;  // larger functions are marked; with 0, none is
  bool weighs_instructions = false;
  bool marks_barriers = false;
  uint32_t accesses_per_marker = 0;  // with 0, memory operations are not marked
  uint32_t longest_gap = 0;          // in instructions, between the operations of one marker
  bool traces_memory = false;
  bool traces_lds = false;
  ScopeMasks scope;
  Boundary boundary = Boundary::kFence;
  uint32_t clock_bits = 0;
  uint32_t clock_shift = 4;
};

llvm::Expected<Settings> read_settings();

}  // namespace waveprof::marker_pass
