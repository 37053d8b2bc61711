#include "binary/stacks/loaded_elf.h"

#include <array>
#include <cstring>

namespace waveprof::binary {
namespace {

uint64_t padded(uint64_t size) {
  return (size + 3) & ~uint64_t{3};
}

uint32_t gnu_hash(std::string_view name) {
  uint32_t hash = 5381;
  for (const unsigned char letter : name) hash = hash * 33 + letter;
  return hash;
}

bool holds_text(ProcessMemory& memory, uint64_t address, std::string_view text) {
  for (const char letter : text) {
    if (memory.at<char>(address++) != letter) return false;
  }
  return memory.at<char>(address) == '\0';
}

}  // namespace

template <class Test>
std::optional<Elf64_Phdr> LoadedElf::find_segment(Test test) const {
  for (uint16_t index = 0; index < header_count_; ++index) {
    const auto header = memory_->at<Elf64_Phdr>(headers_ + index * sizeof(Elf64_Phdr));
    if (test(header)) return header;
  }
  return std::nullopt;
}

std::optional<LoadedElf> LoadedElf::at(ProcessMemory& memory, const Mapping& mapping,
                                       uint64_t address, uint64_t program_headers) {
  const auto header = memory.at<Elf64_Ehdr>(mapping.file_start);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_X86_64) {
    return std::nullopt;
  }
  LoadedElf file(memory);
  file.headers_ = program_headers;
  file.header_count_ = header.e_phnum;
  const uint64_t offset = address - mapping.start + mapping.offset;
  const std::optional<Elf64_Phdr> code = file.find_segment([&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0 &&
           offset - segment.p_offset < segment.p_filesz;
  });
  if (!code) return std::nullopt;
  file.code_ = *code;
  file.bias_ = address - (code->p_vaddr + offset - code->p_offset);
  // V8, for one, maps a piece of its own code a second time, without the rest of the file.
  const Elf64_Phdr first = file.segment(PT_LOAD).value_or(*code);
  const auto loaded = memory.at<Elf64_Ehdr>(file.bias_ + first.p_vaddr - first.p_offset);
  if (std::memcmp(&loaded, &header, sizeof header) != 0) return std::nullopt;
  return file;
}

std::optional<Elf64_Phdr> LoadedElf::segment(uint32_t type) const {
  return find_segment([&](const Elf64_Phdr& segment) { return segment.p_type == type; });
}

std::optional<Elf64_Phdr> LoadedElf::segment_holding(const Elf64_Phdr& inner) const {
  return find_segment([&](const Elf64_Phdr& segment) {
    return segment.p_type == PT_LOAD && inner.p_vaddr - segment.p_vaddr < segment.p_filesz;
  });
}

LoadedElf::Bytes LoadedElf::build_id() const {
  Bytes found;
  find_segment([&](const Elf64_Phdr& segment) {
    if (segment.p_type != PT_NOTE) return false;
    const uint64_t start = bias_ + segment.p_vaddr;
    for (uint64_t next = start; next < start + segment.p_filesz && found.size == 0;) {
      const auto note = memory_->at<Elf64_Nhdr>(next);
      const uint64_t name = next + sizeof note;
      if (note.n_namesz == 0) break;
      if (note.n_type == NT_GNU_BUILD_ID && holds_text(*memory_, name, "GNU")) {
        found = {name + padded(note.n_namesz), note.n_descsz};
      }
      next = name + padded(note.n_namesz) + padded(note.n_descsz);
    }
    return found.size != 0;
  });
  return found;
}

uint64_t LoadedElf::dynamic_pointer(int64_t tag) const {
  const Elf64_Phdr table = segment(PT_DYNAMIC).value_or(Elf64_Phdr{});
  for (uint64_t offset = 0; offset < table.p_filesz; offset += sizeof(Elf64_Dyn)) {
    const auto entry = memory_->at<Elf64_Dyn>(bias_ + table.p_vaddr + offset);
    if (entry.d_tag == DT_NULL) break;
    // The loader relocates these entries, unless the table is read-only.
    if (entry.d_tag == tag) return entry.d_un.d_ptr + (entry.d_un.d_ptr < bias_ ? bias_ : 0);
  }
  return 0;
}

uint64_t LoadedElf::exported_symbol(std::string_view name) const {
  struct HashHeader {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
  };
  const uint64_t table = dynamic_pointer(DT_GNU_HASH);
  const auto header = memory_->at<HashHeader>(table);
  if (header.bucket_count == 0) return 0;
  const uint64_t buckets = table + sizeof header + header.filter_words * sizeof(uint64_t);
  const uint64_t chains = buckets + header.bucket_count * sizeof(uint32_t);
  const uint32_t hash = gnu_hash(name);

  auto index = memory_->at<uint32_t>(buckets + hash % header.bucket_count * sizeof(uint32_t));
  for (; index != 0; ++index) {
    const auto link = memory_->at<uint32_t>(chains + (index - header.first_symbol) * sizeof hash);
    if ((link | 1) == (hash | 1)) {
      const auto symbol =
          memory_->at<Elf64_Sym>(dynamic_pointer(DT_SYMTAB) + index * sizeof(Elf64_Sym));
      if (symbol.st_shndx != SHN_UNDEF &&
          holds_text(*memory_, dynamic_pointer(DT_STRTAB) + symbol.st_name, name)) {
        return bias_ + symbol.st_value;
      }
    }
    if ((link & 1) != 0 || link == 0) break;
  }
  return 0;
}

}  // namespace waveprof::binary
