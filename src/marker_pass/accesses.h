// Finds what an instruction does to global memory and LDS.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Instruction.h>

#include <string>

namespace waveprof::marker_pass {

enum class Memory { kGlobal, kLds };

struct Access {
  enum class Kind { kLoad, kStore, kAtomic };

  Memory memory = Memory::kGlobal;
  Kind kind = Kind::kLoad;
  // What follows "addr_trace_" in the funcmap. Empty when the addresses cannot be traced.
  std::string trace_name;
  // For each lane: a pointer, an offset into the buffer, or the index of a permute.
  llvm::Value* address = nullptr;
  // Only for a buffer. A structured one also has each lane's index.
  llvm::Value* resource = nullptr;
  llvm::Value* scalar_offset = nullptr;
  llvm::Value* index = nullptr;

  bool has_wide_address() const { return memory == Memory::kGlobal && resource == nullptr; }
  uint32_t payload_words(unsigned wave_size) const;
};

// A copy has two.
llvm::SmallVector<Access, 2> accesses_of(llvm::Instruction& instruction);

}  // namespace waveprof::marker_pass
