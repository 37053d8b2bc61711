#include "binary/function_index.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <tuple>

namespace waveprof::binary {
namespace {

constexpr uint64_t kMaxPages = 1 << 20;

Elf64_Sym symbol_at(std::string_view table, size_t index) {
  Elf64_Sym symbol;
  std::memcpy(&symbol, &table[index * sizeof symbol], sizeof symbol);
  return symbol;
}

auto awkwardness(const FunctionIndex::Function& function) {
  return std::tuple(function.size == 0, function.name.find_first_not_of('_'), function.name.size(),
                    function.name);
}

}  // namespace

FunctionIndex::FunctionIndex(const ElfFile& file) {
  for (const auto& [table, names] : {std::pair(".symtab", ".strtab"), {".dynsym", ".dynstr"}}) {
    if (!symbols_.empty() || !file.find_section(table) || !file.find_section(names)) continue;
    symbols_ = file.find_section(table)->bytes;
    names_ = file.find_section(names)->bytes;
  }
  uint64_t highest = 0;
  for (const Section& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0) continue;
    lowest_ = std::min(lowest_, section.address);
    highest = std::max(highest, section.address + section.size);
  }
  if (!file.header().is_64_bit || highest <= lowest_) return;
  while ((highest - lowest_) >> page_bits_ > kMaxPages) ++page_bits_;

  first_in_page_.resize(((highest - lowest_) >> page_bits_) + 1);
  next_in_page_.resize(symbols_.size() / sizeof(Elf64_Sym));
  for (uint32_t index = 1; index < next_in_page_.size(); ++index) {
    const Elf64_Sym symbol = symbol_at(symbols_, index);
    const int type = ELF64_ST_TYPE(symbol.st_info);
    const bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC ||
                         (type == STT_NOTYPE && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL);
    if (!is_code || symbol.st_shndx == SHN_UNDEF) continue;
    if (symbol.st_value < lowest_ || symbol.st_value >= highest) continue;
    uint32_t& first = first_in_page_[(symbol.st_value - lowest_) >> page_bits_];
    next_in_page_[index] = first;
    first = index;
  }
}

FunctionIndex::Function FunctionIndex::function(uint32_t index) const {
  const Elf64_Sym symbol = symbol_at(symbols_, index);
  std::string_view name = names_.substr(std::min<size_t>(symbol.st_name, names_.size()));
  name = name.substr(0, name.find('\0'));
  return {name.substr(0, name.find('@')), symbol.st_value, symbol.st_size};
}

std::optional<FunctionIndex::Function> FunctionIndex::find(uint64_t address) const {
  size_t page = (address - lowest_) >> page_bits_;
  if (address < lowest_ || page >= first_in_page_.size()) return std::nullopt;
  std::optional<uint64_t> start;
  for (++page; !start && page > 0;) {
    for (uint32_t index = first_in_page_[--page]; index != 0; index = next_in_page_[index]) {
      const uint64_t value = symbol_at(symbols_, index).st_value;
      if (value <= address && value >= start.value_or(0)) start = value;
    }
  }
  std::optional<Function> best;
  for (uint32_t index = first_in_page_[page]; start && index != 0; index = next_in_page_[index]) {
    if (symbol_at(symbols_, index).st_value != *start) continue;
    const Function alias = function(index);
    if (!alias.name.empty() && (!best || awkwardness(alias) < awkwardness(*best))) best = alias;
  }
  if (best && best->size != 0 && address - best->address >= best->size) return std::nullopt;
  return best;
}

}  // namespace waveprof::binary
