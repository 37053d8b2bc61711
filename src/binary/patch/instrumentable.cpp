// Which files are refused, and why.
#include <elf.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "binary/patch/module_plan.h"
#include "binary/patch/rewrite.h"

namespace waveprof::binary::patch {
namespace {

void check_start(const std::string& path, std::string_view bytes) {
  if (bytes.starts_with("#!")) {
    fail("{} is a script; instrument its interpreter instead, with the script as an argument",
         path);
  }
  if (!is_elf(bytes)) fail("{} is not an ELF program or library", path);
  Elf64_Ehdr header{};
  if (bytes.copy(reinterpret_cast<char*>(&header), sizeof header) < sizeof header) {
    fail("{} is truncated: it ends inside its ELF header", path);
  }
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
      header.e_machine != EM_X86_64) {
    fail("{} is for another architecture; only x86-64 code can be instrumented", path);
  }
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN) {
    fail("{} is neither a program nor a shared library; link it first", path);
  }
  const auto holds = [&](uint64_t offset, uint64_t size) {
    return offset <= bytes.size() && size <= bytes.size() - offset;
  };
  if (!holds(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)) ||
      !holds(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr))) {
    fail("{} is truncated: its headers reach past its {} bytes", path, bytes.size());
  }
  for (size_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    bytes.copy(reinterpret_cast<char*>(&segment), sizeof segment,
               header.e_phoff + index * sizeof segment);
    if (segment.p_type == PT_LOAD && !holds(segment.p_offset, segment.p_filesz)) {
      fail("{} is truncated: a segment reaches past its {} bytes", path, bytes.size());
    }
  }
}

// Their collectors walk the stack by return addresses, and probes change those.
std::string_view language_that_walks_stacks(const ElfFile& file) {
  if (file.find_section(".go.buildinfo") != nullptr || file.find_section(".gopclntab") != nullptr) {
    return "Go";
  }
  for (const auto table : {ElfFile::Table::kDynamic, ElfFile::Table::kFull}) {
    for (const Symbol& symbol : file.symbols(table)) {
      if (symbol.name == "caml_frametable") return "OCaml";
      if (symbol.name == "stg_returnToSched") return "Haskell";
      if (symbol.name == "_ZN2v82V810GetVersionEv" && symbol.section != SHN_UNDEF) return "V8";
    }
  }
  return "";
}

}  // namespace

ElfFile open_instrumentable(const std::string& path) {
  if (is_folder(path)) fail("{} is a folder, not a program or library", path);
  check_start(path, MappedFile(path).bytes());
  ElfFile file(path);
  const std::vector<Elf64_Dyn> dynamic = dynamic_entries(file);
  const auto has = [&](int64_t tag, uint64_t flag) {
    return std::any_of(dynamic.begin(), dynamic.end(), [&](const Elf64_Dyn& entry) {
      return entry.d_tag == tag && (entry.d_un.d_val & flag) == flag;
    });
  };
  if (file.find_segment(PT_LOAD) == nullptr) fail("{} is damaged: it has no segment to load", path);
  if (file.find_segment(PT_INTERP) == nullptr &&
      (file.header().type == ET_EXEC || has(DT_FLAGS_1, DF_1_PIE))) {
    fail("{} is statically linked, so nothing can record it; link it dynamically", path);
  }
  if (dynamic.empty()) fail("{} holds no code to run; it may be only debug information", path);
  if (embedded_image(file) != nullptr) {
    fail("{} is already instrumented; record it as it is, or instrument the original", path);
  }
  if (has(DT_TEXTREL, 0) || has(DT_FLAGS, DF_TEXTREL)) {
    fail("{} has relocations in its code; compile it with -fPIC", path);
  }
  if (const std::string_view language = language_that_walks_stacks(file); !language.empty()) {
    fail(
        "{} holds the {} runtime, which cannot walk its stacks through probes; sample it with "
        "'waveprof record' instead",
        path, language);
  }
  return file;
}

}  // namespace waveprof::binary::patch
