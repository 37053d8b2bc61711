#include "binary/patch/rewrite.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace waveprof::binary::patch {
namespace {

constexpr std::string_view kAdoptSymbol = "waveprof_adopt_image";
constexpr uint64_t kStartCodeOffset = kPageBytes - 64;

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Three segments are added after the module's last:
//   read and execute:  program headers and start-up code in one page, then the image
//   read and write:    the image's data, then a slot for the weak symbol
//   read:              longer copies of the loader's tables
class Rewriter {
 public:
  Rewriter(const ElfFile& file, std::string_view image)
      : file_(file),
        image_(image),
        header_(*reinterpret_cast<const ImageHeader*>(image.data())),
        output_(file.bytes()),
        dynamic_(dynamic_entries(file)),
        code_address_(header_.address - kPageBytes),
        slot_address_(header_.address + header_.mapped_bytes()),
        tables_address_(slot_address_ + kPageBytes) {
    std::memcpy(&elf_, output_.data(), sizeof elf_);
  }

  std::string run() {
    for (const Patch& patch : header_[header_.patches]) {
      const Segment* segment = file_.segment_at(patch.address);
      store(segment->offset + patch.address - segment->address,
            bytes_of(patch.bytes).substr(0, patch.length));
    }
    import_adopt_symbol();
    const std::string start_code = hook_start();
    const uint64_t code_offset = place_code();
    output_.resize(code_offset + kPageBytes);
    store(code_offset + kStartCodeOffset, start_code);
    output_.append(image_);
    write_segments(code_offset);
    output_.append(tables_);
    store(file_.find_segment(PT_DYNAMIC)->offset, bytes_of(dynamic_));
    store(0, bytes_of(elf_));
    return std::move(output_);
  }

 private:
  void store(uint64_t offset, std::string_view bytes) {
    output_.replace(offset, bytes.size(), bytes);
  }

  uint64_t dynamic_value(int64_t tag) const {
    for (const Elf64_Dyn& entry : dynamic_) {
      if (entry.d_tag == tag) return entry.d_un.d_val;
    }
    return 0;
  }

  void set_dynamic(int64_t tag, uint64_t value) {
    const auto entry = std::find_if(dynamic_.begin(), dynamic_.end() - 1, [&](const Elf64_Dyn& e) {
      return e.d_tag == tag || e.d_tag == DT_NULL;
    });
    if (entry == dynamic_.end() - 1) {
      fail("cannot rewrite {}: its dynamic section has no spare entry; instrument it at launch",
           file_.name());
    }
    *entry = {tag, {value}};
  }

  // Moves one of the loader's tables, and adds to its end.
  void extend_table(int64_t tag, uint64_t size, std::string_view addition) {
    const std::string_view old = file_.bytes_at(dynamic_value(tag)).substr(0, size);
    if (old.size() != size) fail("{} is damaged: a dynamic table is cut short", file_.name());
    tables_.resize(align_up(tables_.size(), 8));
    set_dynamic(tag, tables_address_ + tables_.size());
    tables_.append(old).append(addition);
  }

  // An undefined symbol is never looked up here, so the hash tables stay as they are.
  void import_adopt_symbol() {
    const Section* symbols = file_.find_section(".dynsym");
    if (symbols == nullptr) {
      fail("cannot rewrite {}: it has no section headers; instrument it at launch", file_.name());
    }
    const uint64_t index = symbols->size / sizeof(Elf64_Sym);
    const uint64_t name = dynamic_value(DT_STRSZ);
    extend_table(DT_STRTAB, name, std::string(kAdoptSymbol) + '\0');
    set_dynamic(DT_STRSZ, name + kAdoptSymbol.size() + 1);
    const Elf64_Sym symbol{.st_name = static_cast<uint32_t>(name),
                           .st_info = ELF64_ST_INFO(STB_WEAK, STT_NOTYPE)};
    extend_table(DT_SYMTAB, index * sizeof symbol, bytes_of(symbol));
    if (dynamic_value(DT_VERSYM) != 0) {
      extend_table(DT_VERSYM, index * sizeof(Elf64_Half), bytes_of(Elf64_Half{VER_NDX_GLOBAL}));
    }
    uint64_t size = dynamic_value(DT_RELASZ);
    // Some linkers count the PLT's relocations in, and the loader allows for it only in place.
    const uint64_t plt = dynamic_value(DT_JMPREL) - dynamic_value(DT_RELA);
    if (plt < size) size = plt;
    const Elf64_Rela relocation{slot_address_, ELF64_R_INFO(index, R_X86_64_GLOB_DAT), 0};
    extend_table(DT_RELA, size, bytes_of(relocation));
    set_dynamic(DT_RELASZ, size + sizeof relocation);
    set_dynamic(DT_RELAENT, sizeof relocation);
  }

  // Goes before a library's DT_INIT, or a program's entry: older C libraries skip its DT_INIT.
  std::string hook_start() {
    const bool is_library = header_.is_library != 0 || dynamic_value(DT_SONAME) != 0;
    const uint64_t address = code_address_ + kStartCodeOffset;
    const uint64_t original = is_library ? dynamic_value(DT_INIT) : elf_.e_entry;
    std::string code;
    const auto refer = [&](std::string_view opcode, uint64_t target) {
      code.append(opcode).append(4, '\0');
      add_to_field(&code[code.size() - 4], target - address - code.size());
    };
    // Either way, the stack ends up aligned.
    code += is_library ? "\x57\x56\x52" : "\x52\x52";  // push %rdi, %rsi, %rdx; or %rdx twice
    refer("\x48\x8b\x05", slot_address_);              // mov slot(%rip), %rax
    refer("\x48\x8d\x3d", header_.address);            // lea image(%rip), %rdi
    code += "\x48\x85\xc0\x74\x02\xff\xd0";            // test %rax, %rax; je .+4; call *%rax
    code += is_library ? "\x5a\x5e\x5f" : "\x5a\x5a";  // pop them
    if (original != 0) refer("\xe9", original);        // jmp original
    code += "\xc3";                                    // ret
    if (is_library) set_dynamic(DT_INIT, address);
    if (!is_library) elf_.e_entry = address;
    return code;
  }

  // Before Linux 5.18 a program's headers must lie as far into the file as into memory. That costs
  // a gap as large as its zero-filled data, so it is only done while the gap is small.
  uint64_t place_code() const {
    constexpr uint64_t kMaxGap = 64 << 20;
    const Segment* first = file_.find_segment(PT_LOAD);
    const uint64_t end = align_up(output_.size(), kPageBytes);
    const uint64_t matching = code_address_ - (first->address - first->offset);
    return header_.is_library == 0 && matching - end <= kMaxGap ? matching : end;
  }

  void write_segments(uint64_t code_offset) {
    std::vector<Elf64_Phdr> segments(elf_.e_phnum);
    std::memcpy(segments.data(), &output_[elf_.e_phoff], bytes_of(segments).size());
    const auto load = [](uint32_t flags, uint64_t offset, uint64_t address, uint64_t stored,
                         uint64_t size) {
      return Elf64_Phdr{PT_LOAD, flags, offset, address, address, stored, size, kPageBytes};
    };
    const uint64_t code_bytes = kPageBytes + header_.bytes;
    const uint64_t data_address = header_.address + header_.bytes;
    const auto last = std::find_if(segments.rbegin(), segments.rend(),
                                   [](const Elf64_Phdr& each) { return each.p_type == PT_LOAD; });
    // Older kernels zero-fill only a program's last segment, so the data is stored whole.
    const uint64_t data_bytes = tables_address_ - data_address;
    output_.resize(output_.size() + data_bytes);
    segments.insert(
        last.base(),
        {load(PF_R | PF_X, code_offset, code_address_, code_bytes, code_bytes),
         load(PF_R | PF_W, code_offset + code_bytes, data_address, data_bytes, data_bytes),
         load(PF_R, output_.size(), tables_address_, tables_.size(), tables_.size())});
    const uint64_t size = bytes_of(segments).size();
    if (size > kStartCodeOffset) fail("cannot rewrite {}: it has too many segments", file_.name());
    for (Elf64_Phdr& segment : segments) {
      if (segment.p_type != PT_PHDR) continue;
      segment = {PT_PHDR, PF_R, code_offset, code_address_, code_address_, size, size, 8};
    }
    store(code_offset, bytes_of(segments));
    elf_.e_phoff = code_offset;
    elf_.e_phnum = segments.size();
  }

  const ElfFile& file_;
  std::string_view image_;
  const ImageHeader& header_;
  std::string output_;
  std::vector<Elf64_Dyn> dynamic_;
  uint64_t code_address_;
  uint64_t slot_address_;
  uint64_t tables_address_;
  Elf64_Ehdr elf_{};
  std::string tables_;
};

}  // namespace

std::string rewrite(const ElfFile& file, std::string_view image) {
  return Rewriter(file, image).run();
}

const ImageHeader* embedded_image(const ElfFile& file) {
  for (const Segment& segment : file.segments()) {
    if (segment.type != PT_LOAD || segment.bytes.size() < 2 * kPageBytes) continue;
    const std::string_view image = segment.bytes.substr(kPageBytes);
    if (image.starts_with(bytes_of(kImageMagic))) {
      return reinterpret_cast<const ImageHeader*>(image.data());
    }
  }
  return nullptr;
}

std::vector<std::string> embedded_environment(const std::string& path) {
  if (path.empty() || !is_elf(MappedFile(path).bytes())) return {};
  const ElfFile file(path);
  const ImageHeader* header = embedded_image(file);
  if (header == nullptr || header->version != kImageVersion) return {};
  const std::string_view text = file.bytes_at(header->address + header->environment.offset);
  const auto variables = split(text.substr(0, header->environment.count), {"\0", 1});
  return {variables.begin(), variables.end()};
}

std::vector<Elf64_Dyn> dynamic_entries(const ElfFile& file) {
  const Segment* segment = file.find_segment(PT_DYNAMIC);
  std::vector<Elf64_Dyn> entries(segment == nullptr ? 0
                                                    : segment->bytes.size() / sizeof(Elf64_Dyn));
  if (!entries.empty()) {
    std::memcpy(entries.data(), segment->bytes.data(), bytes_of(entries).size());
  }
  return entries;
}

}  // namespace waveprof::binary::patch
