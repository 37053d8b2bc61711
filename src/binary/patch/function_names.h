// What instrumented functions are called, in captures and reports.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "binary/elf_file.h"

namespace waveprof::binary::patch {

// "void ns::f<int>(int) const [clone .isra.0]" is {"void", "ns::f<int>.isra.0", "(int) const"}.
struct Prototype {
  std::string result;
  std::string name;
  std::string arguments;
};

// Symbols tell nothing of a C function's types, and only a template's result.
Prototype prototype_of_symbol(std::string_view symbol);

// The result and arguments of each function that `file` has DWARF for, by its address.
std::unordered_map<uint64_t, Prototype> prototypes_from_dwarf(const ElfFile& file);

}  // namespace waveprof::binary::patch
