// An AMD GPU code object: an ELF file of kernels. Addresses are the file's own, which is how PC
// samples and thread traces give them. One thread at a time may use a CodeObject.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/amdgpu/disassembler.h"
#include "binary/elf_file.h"

namespace waveprof::binary::amdgpu {

struct Function {
  std::string name;  // mangled; "" for code that no symbol covers
  uint64_t begin = 0;
  uint64_t end = 0;
};

class CodeObject {
 public:
  // Throws an Error for a file that is not for an AMD GPU that is known here.
  explicit CodeObject(ElfFile file);

  const ElfFile& file() const { return file_; }
  const Chip& chip() const { return *chip_; }
  // They cover all executable bytes but the padding, in order and without overlap.
  const std::vector<Function>& functions() const { return functions_; }
  const Function* function_at(uint64_t address) const;

  // Nothing outside the code. Throws NoDisassembler where LLVM is missing.
  std::optional<Disassembly> instruction_at(uint64_t address);

 private:
  void add_functions(const Section& section, std::vector<Symbol> symbols);

  ElfFile file_;
  const Chip* chip_;
  std::vector<const Section*> code_sections_;
  std::vector<Function> functions_;
  std::unique_ptr<Disassembler> disassembler_;
};

}  // namespace waveprof::binary::amdgpu
