#include "binary/stacks/loaded_elf.h"

#include <array>
#include <cstring>

namespace waveprof::binary {
namespace {

uint64_t padded(uint64_t size) {
  return (size + 3) & ~uint64_t{3};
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

}  // namespace waveprof::binary
