// What differs between the chips that markers are written for.
#pragma once

#include <llvm/IR/Function.h>

#include <optional>

namespace waveprof::marker_pass {

// Some bits of a register that s_getreg reads.
struct HardwareField {
  unsigned id;
  unsigned offset;
  unsigned size;

  unsigned operand() const { return id | offset << 6 | (size - 1) << 11; }
};

struct Chip {
  unsigned wave_size = 64;
  bool has_short_markers = false;  // s_ttracedata_imm
  // The compiler has to see every branch, because one between an LDS and a memory operation needs
  // a wait.
  bool has_branch_hazard = false;
  std::optional<unsigned> clock_register;
  // Where a wave runs. On RDNA `cu` is the WGP. `workgroup` is a slot, and not the index in a grid.
  HardwareField wave;
  HardwareField simd;
  HardwareField cu;
  HardwareField workgroup;
};

llvm::StringRef chip_name(const llvm::Function& function);
// Nothing for a chip whose thread traces waveprof cannot decode.
std::optional<Chip> chip_of(const llvm::Function& function);

}  // namespace waveprof::marker_pass
