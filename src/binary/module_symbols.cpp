#include "binary/module_symbols.h"

#include <elf.h>
#include <sys/auxv.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "binary/debug_file.h"
#include "binary/demangle.h"
#include "binary/dwarf_cursor.h"

namespace waveprof::binary {
namespace {

// Compilers split functions and specialise copies of them; people think of those as one.
std::string_view without_clone_suffix(std::string_view symbol) {
  for (const std::string_view suffix :
       {".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".localalias"}) {
    symbol = symbol.substr(0, symbol.find(suffix));
  }
  return symbol;
}

// Unpacking the C library's DWARF alone takes longer than finishing a whole capture.
bool is_worth_reading(const ElfFile& debug_file) {
  return !debug_file.name().starts_with(kSystemDebugFolder) ||
         environment(variable::kDebugPath).find(kSystemDebugFolder) != std::string::npos;
}

// Where a jump with this opcode and a 32-bit displacement, within the first 16 bytes, points.
std::optional<uint64_t> jump_operand(const ElfFile& file, uint64_t address,
                                     std::string_view opcode) {
  DwarfCursor code(file.bytes_at(address).substr(0, 16), address);
  code.take(code.rest().find(opcode));
  code.take(opcode.size());
  const auto displacement = code.fixed<int32_t>();
  return code.failed() ? std::nullopt : std::optional(code.address() + displacement);
}

}  // namespace

ElfFile own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) fail("this kernel has no vDSO");
  const size_t size = header->e_shoff + header->e_shnum * header->e_shentsize;
  return {{reinterpret_cast<const char*>(header), size}, std::string(kVdso)};
}

ModuleSymbols::ModuleSymbols(const std::string& path, std::string_view build_id_in_hex)
    : short_name_(file_name(path)) {
  if (path != kVdso && !path.starts_with('/')) return;
  try {
    file_ = path == kVdso ? own_vdso() : ElfFile(path);
    if (hex_build_id(*file_) != build_id_in_hex) fail("{} has changed since it was recorded", path);
    frames_ = CallFrames::of(*file_);
    frame_index_.resize(frames_.missing_index_rows());
    frames_.build_index(frame_index_.data(), frame_index_.size());
    if (!file_->find_section(".debug_info")) debug_file_ = find_debug_file(*file_);
  } catch (const Error& error) {
    file_.reset();
    debug_file_ = find_debug_file(build_id_in_hex);
    if (!debug_file_) problem_ = fmt::format("{}, so its functions have no names", error.what());
  }
  if (!file_ && !debug_file_) return;
  const bool has_more = debug_file_ && (!file_ || debug_file_->find_section(".symtab"));
  functions_.emplace(has_more ? *debug_file_ : *file_);
  if (!debug_file_ || is_worth_reading(*debug_file_)) {
    debug_info_ = std::make_unique<DebugInfo>(debug_file_ ? *debug_file_ : *file_);
  }
}

// An entry of the procedure linkage table jumps through a slot that a relocation names.
std::string ModuleSymbols::stub_name(uint64_t address) const {
  for (const Section& section : file_->sections()) {
    if (!section.name.starts_with(".plt") || address - section.address >= section.size) continue;
    const Section* table = file_->find_section(".rela.plt");
    const std::optional<uint64_t> slot = jump_operand(*file_, address / 16 * 16, "\xff\x25");
    if (table == nullptr || !slot) return "[plt]";
    for (const Relocation& entry : file_->relocations(*table)) {
      if (entry.address == *slot && !entry.symbol.empty())
        return demangle_host_symbol(entry.symbol) + "@plt";
    }
    return "[plt]";
  }
  return "";
}

// The vDSO's exported functions are often just jumps to unnamed ones.
std::string ModuleSymbols::name_of_jump_to(uint64_t address) const {
  for (const Symbol& symbol : file_->symbols(ElfFile::Table::kDynamic)) {
    if (symbol.binding == STB_WEAK && jump_operand(*file_, symbol.address, "\xe9") == address) {
      return std::string(symbol.name);
    }
  }
  return "";
}

std::string ModuleSymbols::function_at(uint64_t address) const {
  const std::optional<FrameEntry> extent = frames_.find(address);
  const auto symbol = functions_ ? functions_->find(address) : std::nullopt;
  if (symbol && symbol->size != 0) return demangle_host_symbol(without_clone_suffix(symbol->name));
  if (!file_) return "";
  if (std::string name = stub_name(address); !name.empty()) return name;
  // A symbol without a size must not swallow the unnamed functions after it.
  if (symbol && (!extent || extent->start <= symbol->address))
    return demangle_host_symbol(symbol->name);
  return extent && short_name_ == kVdso ? name_of_jump_to(extent->start) : "";
}

std::vector<SourceFrame> ModuleSymbols::frames_at(uint64_t address) {
  std::vector<SourceFrame> frames;
  if (debug_info_) frames = debug_info_->frames_at(address);
  if (frames.empty()) frames.emplace_back();
  // Only the symbol has the scope and the parameters of a function with internal linkage.
  std::string& outermost = frames.back().function;
  if (std::string name = function_at(address); !name.empty()) outermost = std::move(name);
  if (!outermost.empty()) return frames;

  const std::optional<FrameEntry> extent = frames_.find(address);
  outermost = extent ? fmt::format("{}+{:#x}", short_name_, extent->start) : short_name_;
  return frames;
}

}  // namespace waveprof::binary
