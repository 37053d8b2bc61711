#include "binary/elf_file.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include "base/error.h"

namespace waveprof::binary {
namespace {

std::string_view string_at(Elf* elf, size_t section, size_t offset) {
  const char* text = elf_strptr(elf, section, offset);
  return text == nullptr ? "" : text;
}

// A section's entries, and the section that they refer to for names or symbols.
struct Entries {
  Elf_Data* data = nullptr;
  size_t link = 0;
};

Entries entries_of(Elf* elf, size_t index) {
  Elf_Scn* section = elf_getscn(elf, index);
  GElf_Shdr header;
  if (gelf_getshdr(section, &header) == nullptr) return {};
  return {elf_getdata(section, nullptr), header.sh_link};
}

Entries entries_of_type(const ElfFile& file, uint32_t type) {
  for (size_t index = 0; index < file.sections().size(); ++index) {
    if (file.sections()[index].type == type) return entries_of(file.handle(), index);
  }
  return {};
}

void append_notes(Elf_Data* data, std::vector<Note>& notes) {
  if (data == nullptr) return;
  const char* bytes = static_cast<const char*>(data->d_buf);
  GElf_Nhdr header;
  size_t name = 0;
  size_t content = 0;
  for (size_t next = 0; (next = gelf_getnote(data, next, &header, &name, &content)) != 0;) {
    const std::string_view owner(bytes + name, header.n_namesz);
    notes.push_back(
        {owner.substr(0, owner.find('\0')), header.n_type, {bytes + content, header.n_descsz}});
  }
}

}  // namespace

bool is_elf(std::string_view bytes) {
  return bytes.starts_with(ELFMAG);
}

void ElfFile::Close::operator()(Elf* elf) const {
  elf_end(elf);
}

ElfFile::ElfFile(const std::string& path) : name_(path) {
  elf_version(EV_CURRENT);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_errno("open", path);
  elf_.reset(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr));
  elf_cntl(elf_.get(), ELF_C_FDREAD);
  close(descriptor);
  read_headers();
}

ElfFile::ElfFile(std::string_view image, std::string name)
    : name_(std::move(name)), copy_(image.begin(), image.end()) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(copy_.data(), copy_.size()));
  read_headers();
}

void ElfFile::read_headers() {
  GElf_Ehdr header;
  if (gelf_getehdr(handle(), &header) == nullptr) fail("{} is not an ELF file", name_);
  header_ = {header.e_type, header.e_machine, header.e_flags, header.e_entry,
             header.e_ident[EI_CLASS] == ELFCLASS64};
  size_t size = 0;
  const char* image = elf_rawfile(handle(), &size);
  bytes_ = {image, size};

  size_t names = 0;
  elf_getshdrstrndx(handle(), &names);
  GElf_Shdr section;
  while (gelf_getshdr(elf_getscn(handle(), sections_.size()), &section) != nullptr) {
    const uint64_t stored = section.sh_type == SHT_NOBITS ? 0 : section.sh_size;
    sections_.push_back({string_at(handle(), names, section.sh_name), section.sh_type,
                         section.sh_flags, section.sh_addr, section.sh_offset, section.sh_size,
                         slice(section.sh_offset, stored)});
  }
  GElf_Phdr segment;
  while (gelf_getphdr(handle(), segments_.size(), &segment) != nullptr) {
    segments_.push_back({segment.p_type, segment.p_flags, segment.p_vaddr, segment.p_offset,
                         segment.p_memsz, slice(segment.p_offset, segment.p_filesz)});
  }
}

std::string_view ElfFile::slice(uint64_t offset, uint64_t size) const {
  return offset > bytes_.size() ? std::string_view() : bytes_.substr(offset, size);
}

const Section* ElfFile::find_section(std::string_view name) const {
  for (const Section& section : sections_) {
    if (section.name == name) return &section;
  }
  return nullptr;
}

const Segment* ElfFile::find_segment(uint32_t type) const {
  for (const Segment& segment : segments_) {
    if (segment.type == type) return &segment;
  }
  return nullptr;
}

const Segment* ElfFile::segment_at(uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (segment.type == PT_LOAD && address - segment.address < segment.bytes.size()) {
      return &segment;
    }
  }
  return nullptr;
}

std::string_view ElfFile::bytes_at(uint64_t address) const {
  const Segment* segment = segment_at(address);
  return segment == nullptr ? "" : segment->bytes.substr(address - segment->address);
}

std::vector<Symbol> ElfFile::symbols(Table table) const {
  const Entries entries = entries_of_type(*this, table == Table::kFull ? SHT_SYMTAB : SHT_DYNSYM);
  std::vector<Symbol> symbols;
  if (entries.data != nullptr) symbols.reserve(entries.data->d_size / sizeof(GElf_Sym));
  GElf_Sym symbol;
  while (gelf_getsym(entries.data, symbols.size(), &symbol) != nullptr) {
    symbols.push_back({string_at(handle(), entries.link, symbol.st_name), symbol.st_value,
                       symbol.st_size, symbol.st_shndx,
                       static_cast<uint8_t>(GELF_ST_TYPE(symbol.st_info)),
                       static_cast<uint8_t>(GELF_ST_BIND(symbol.st_info)),
                       static_cast<uint8_t>(GELF_ST_VISIBILITY(symbol.st_other))});
  }
  return symbols;
}

std::vector<Relocation> ElfFile::relocations(const Section& section) const {
  const Entries entries = entries_of(handle(), &section - sections_.data());
  const Entries symbols = entries_of(handle(), entries.link);
  std::vector<Relocation> relocations;
  GElf_Rela entry;
  while (gelf_getrela(entries.data, relocations.size(), &entry) != nullptr) {
    GElf_Sym symbol;
    const bool named = gelf_getsym(symbols.data, GELF_R_SYM(entry.r_info), &symbol) != nullptr;
    relocations.push_back({entry.r_offset, static_cast<uint32_t>(GELF_R_TYPE(entry.r_info)),
                           named ? string_at(handle(), symbols.link, symbol.st_name) : "",
                           entry.r_addend});
  }
  return relocations;
}

std::vector<Note> ElfFile::notes() const {
  std::vector<Note> notes;
  for (size_t index = 0; index < sections_.size(); ++index) {
    if (sections_[index].type == SHT_NOTE) append_notes(entries_of(handle(), index).data, notes);
  }
  if (!notes.empty()) return notes;
  for (const Segment& segment : segments_) {
    if (segment.type != PT_NOTE) continue;
    append_notes(elf_getdata_rawchunk(handle(), segment.offset, segment.bytes.size(), ELF_T_NHDR),
                 notes);
  }
  return notes;
}

std::string_view ElfFile::build_id() const {
  for (const Note& note : notes()) {
    if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID) return note.bytes;
  }
  return {};
}

std::vector<std::string_view> ElfFile::dynamic_strings(int64_t tag) const {
  const Entries entries = entries_of_type(*this, SHT_DYNAMIC);
  std::vector<std::string_view> strings;
  GElf_Dyn entry;
  for (int index = 0; gelf_getdyn(entries.data, index, &entry) != nullptr; ++index) {
    if (entry.d_tag == tag) strings.push_back(string_at(handle(), entries.link, entry.d_un.d_val));
  }
  return strings;
}

}  // namespace waveprof::binary
