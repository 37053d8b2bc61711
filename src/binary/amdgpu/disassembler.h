// AMDGPU machine code as text, through LLVM's C interface. LLVM is loaded on first use: it is
// large, optional, and should be the user's own when their chip is newer than this program.
// One thread at a time may use a Disassembler.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/error.h"
#include "binary/amdgpu/chips.h"

namespace waveprof::binary::amdgpu {

// No LLVM that knows the chip is installed.
class NoDisassembler : public Error {
 public:
  using Error::Error;
};

struct LlvmLibrary {
  std::string path;
  unsigned version = 0;  // 0 when there is none
};

LlvmLibrary find_llvm();

struct Disassembly {
  std::string text;  // as llvm-objdump prints it; ".long 0x..." for what is no instruction
  uint32_t size = 0;
};

class Disassembler {
 public:
  explicit Disassembler(const Chip& chip);
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;
  ~Disassembler();

  // The first instruction of `code`, which has at least four bytes. Reading on to the end of
  // `code` is quicker than jumping about.
  Disassembly read(std::string_view code, uint64_t address);

 private:
  Disassembly ask_llvm(std::string_view code, uint64_t address) const;
  void rehearse(std::string_view code, uint64_t address);

  void* context_;
  // By address, and by the bytes that LLVM is shown: it also crashes on a valid instruction that is
  // cut short, as one just past a function's end may be.
  std::map<std::pair<uint64_t, size_t>, bool> is_safe_;
};

}  // namespace waveprof::binary::amdgpu
