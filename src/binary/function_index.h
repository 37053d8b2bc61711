#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace waveprof::binary {

// Finds the function symbol around an address in a 64-bit file. Symbols are only chained by page,
// and no name is touched until it is wanted, so a library with a million of them opens in
// milliseconds.
class FunctionIndex {
 public:
  struct Function {
    std::string_view name;
    uint64_t address = 0;
    uint64_t size = 0;  // 0 for assembly that states none
  };

  // From .symtab, or else .dynsym. `file` must outlive this.
  explicit FunctionIndex(const ElfFile& file);

  // Among aliases, the name that a programmer would have written.
  std::optional<Function> find(uint64_t address) const;

 private:
  Function function(uint32_t index) const;

  std::string_view symbols_;
  std::string_view names_;
  uint64_t lowest_ = UINT64_MAX;
  unsigned page_bits_ = 12;
  std::vector<uint32_t> first_in_page_;
  std::vector<uint32_t> next_in_page_;
};

}  // namespace waveprof::binary
