#pragma once

#include <elf.h>

#include <optional>
#include <string_view>

#include "binary/stacks/memory_map.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::binary {

// An ELF file as a process has it loaded. Nothing here allocates. Addresses are the process's.
class LoadedElf {
 public:
  struct Bytes {
    uint64_t address = 0;
    uint64_t size = 0;
  };

  // The file whose code `mapping` holds at `address`, if there is one.
  static std::optional<LoadedElf> at(ProcessMemory& memory, const Mapping& mapping,
                                     uint64_t address, uint64_t program_headers);

  uint64_t bias() const { return bias_; }
  Bytes code() const { return {bias_ + code_.p_vaddr, code_.p_memsz}; }
  std::optional<Elf64_Phdr> segment(uint32_t type) const;
  std::optional<Elf64_Phdr> segment_holding(const Elf64_Phdr& inner) const;
  Bytes build_id() const;

 private:
  explicit LoadedElf(ProcessMemory& memory) : memory_(&memory) {}

  template <class Test>
  std::optional<Elf64_Phdr> find_segment(Test test) const;

  ProcessMemory* memory_;
  uint64_t headers_ = 0;
  uint16_t header_count_ = 0;
  uint64_t bias_ = 0;
  Elf64_Phdr code_{};
};

}  // namespace waveprof::binary
