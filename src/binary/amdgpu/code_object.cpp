#include "binary/amdgpu/code_object.h"

#include <elf.h>

#include <algorithm>

namespace waveprof::binary::amdgpu {
namespace {

constexpr uint64_t kWordSize = 4;

bool holds(const Section& section, uint64_t address) {
  return address >= section.address && address - section.address < section.bytes.size();
}

// Zeros, s_nop 0 or s_code_end.
bool ends_with_padding(std::string_view code) {
  using namespace std::string_view_literals;
  return code.ends_with("\0\0\0\0"sv) || code.ends_with("\0\0\x80\xbf"sv) ||
         code.ends_with("\0\0\x9f\xbf"sv);
}

}  // namespace

CodeObject::CodeObject(ElfFile file)
    : file_(std::move(file)), chip_(find_chip(file_.header().flags)) {
  if (file_.header().machine != EM_AMDGPU) fail("{} is not an AMD GPU code object", file_.name());
  if (chip_ == nullptr) {
    fail("{} is for an AMD GPU that waveprof does not know (ELF machine {:#x})", file_.name(),
         file_.header().flags & 0xff);
  }
  for (const Section& section : file_.sections()) {
    const bool fits = section.address + section.bytes.size() > section.address;
    if ((section.flags & SHF_EXECINSTR) != 0 && fits) code_sections_.push_back(&section);
  }
  if (code_sections_.empty()) fail("{} holds no code; is the file cut short?", file_.name());
  std::sort(code_sections_.begin(), code_sections_.end(),
            [](const Section* a, const Section* b) { return a->address < b->address; });

  std::vector<Symbol> symbols = file_.symbols(ElfFile::Table::kFull);
  if (symbols.empty()) symbols = file_.symbols(ElfFile::Table::kDynamic);
  for (const Section* section : code_sections_) {
    if (functions_.empty() || functions_.back().end <= section->address) {
      add_functions(*section, symbols);
    }
  }
}

// Hand-written assembly often gives no sizes, or wrong ones, so a function that is followed by
// anything but padding runs on to the next symbol.
void CodeObject::add_functions(const Section& section, std::vector<Symbol> symbols) {
  std::erase_if(symbols, [&](const Symbol& symbol) {
    return symbol.type != STT_FUNC || !holds(section, symbol.address);
  });
  std::stable_sort(symbols.begin(), symbols.end(),
                   [](const Symbol& a, const Symbol& b) { return a.address < b.address; });
  if (symbols.empty() || symbols[0].address > section.address) {
    symbols.insert(symbols.begin(), {.address = section.address});
  }
  for (size_t i = 0; i < symbols.size(); ++i) {
    const Symbol& symbol = symbols[i];
    const uint64_t limit =
        i + 1 < symbols.size() ? symbols[i + 1].address : section.address + section.bytes.size();
    std::string_view code =
        section.bytes.substr(symbol.address - section.address, limit - symbol.address);
    while (code.size() > symbol.size && ends_with_padding(code)) code.remove_suffix(kWordSize);
    if (code.empty()) continue;
    functions_.push_back({std::string(symbol.name), symbol.address, symbol.address + code.size()});
  }
}

const Function* CodeObject::function_at(uint64_t address) const {
  const auto found = std::partition_point(functions_.begin(), functions_.end(),
                                          [&](const Function& f) { return f.end <= address; });
  return found != functions_.end() && found->begin <= address ? &*found : nullptr;
}

std::optional<Disassembly> CodeObject::instruction_at(uint64_t address) {
  for (const Section* section : code_sections_) {
    if (!holds(*section, address)) continue;
    std::string_view code = section->bytes.substr(address - section->address);
    // The last instruction may reach a little past a wrong size.
    if (const Function* function = function_at(address)) {
      code = code.substr(0, function->end - address + 4 * kWordSize);
    }
    if (code.size() < kWordSize) break;
    if (!disassembler_) disassembler_ = std::make_unique<Disassembler>(*chip_);
    return disassembler_->read(code, address);
  }
  return std::nullopt;
}

}  // namespace waveprof::binary::amdgpu
