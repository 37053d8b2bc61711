// A read-only view of an ELF file. Numeric fields hold <elf.h>'s constants (SHT_*, PT_*, STT_*).
// Every string_view stays valid for as long as the ElfFile, or one it was moved to, lives.
// One thread at a time may use an ElfFile.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace waveprof::binary {

struct ElfHeader {
  uint16_t type = 0;
  uint16_t machine = 0;
  uint32_t flags = 0;
  uint64_t entry = 0;
  bool is_64_bit = true;
};

struct Section {
  std::string_view name;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  std::string_view bytes;  // as stored; empty or short where the file does not hold them
};

struct Segment {
  uint32_t type = 0;
  uint32_t flags = 0;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t memory_size = 0;
  std::string_view bytes;
};

struct Symbol {
  std::string_view name;  // mangled
  uint64_t address = 0;
  uint64_t size = 0;
  uint16_t section = 0;  // an index into sections(); 0 for an undefined symbol
  uint8_t type = 0;
  uint8_t binding = 0;
  uint8_t visibility = 0;
};

struct Relocation {
  uint64_t address = 0;
  uint32_t type = 0;
  std::string_view symbol;  // "" if it has none
  int64_t addend = 0;
};

struct Note {
  std::string_view owner;  // such as "GNU" or "AMDGPU"
  uint32_t type = 0;
  std::string_view bytes;
};

bool is_elf(std::string_view bytes);

class ElfFile {
 public:
  enum class Table { kFull, kDynamic };  // .symtab and .dynsym

  // Both throw an Error for what is not an ELF file. `name` is for messages.
  explicit ElfFile(const std::string& path);
  ElfFile(std::string_view image, std::string name);  // keeps a copy of `image`

  const std::string& name() const { return name_; }
  std::string_view bytes() const { return bytes_; }
  const ElfHeader& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  const std::vector<Segment>& segments() const { return segments_; }
  const Section* find_section(std::string_view name) const;
  const Segment* find_segment(uint32_t type) const;
  // The loadable segment whose stored bytes hold `address`, or null.
  const Segment* segment_at(uint64_t address) const;
  // From a link-time address to the end of its segment; empty if the file holds nothing there.
  std::string_view bytes_at(uint64_t address) const;

  std::vector<Symbol> symbols(Table table) const;                     // in the file's order
  std::vector<Relocation> relocations(const Section& section) const;  // of an SHT_RELA section
  std::vector<Note> notes() const;
  std::string_view build_id() const;  // raw bytes, or empty
  // The strings of the dynamic entries with this tag, such as DT_NEEDED or DT_SONAME.
  std::vector<std::string_view> dynamic_strings(int64_t tag) const;

  Elf* handle() const { return elf_.get(); }

 private:
  void read_headers();
  std::string_view slice(uint64_t offset, uint64_t size) const;

  struct Close {
    void operator()(Elf* elf) const;
  };

  std::string name_;
  std::vector<char> copy_;
  std::unique_ptr<Elf, Close> elf_;
  std::string_view bytes_;
  ElfHeader header_;
  std::vector<Section> sections_;
  std::vector<Segment> segments_;
};

}  // namespace waveprof::binary
