#include "launch/host/address_space.h"

#include <elf.h>

namespace waveprof::launch {
namespace {

CodeMapping part_of(CodeMapping mapping, uint64_t start, uint64_t end) {
  mapping.offset += start - mapping.start;
  mapping.start = start;
  mapping.end = end;
  return mapping;
}

// Segments may share a page of the file, so an executable one is preferred.
std::optional<uint64_t> bias_of(const CodeMapping& mapping, const binary::ElfFile& file) {
  std::optional<uint64_t> bias;
  for (const binary::Segment& segment : file.segments()) {
    const bool is_mapped = segment.offset < mapping.offset + (mapping.end - mapping.start) &&
                           mapping.offset < segment.offset + segment.bytes.size();
    if (segment.type != PT_LOAD || !is_mapped) continue;
    bias = mapping.start - mapping.offset - (segment.address - segment.offset);
    if ((segment.flags & PF_X) != 0) break;
  }
  return bias;
}

binary::Module module_of(const CodeMapping& mapping, const CodeFile& code) {
  binary::Module module{.start = mapping.start,
                        .end = mapping.end,
                        .bias = mapping.start - mapping.offset,
                        .serial = code.number,
                        .is_waveprof = mapping.path.find("/libwaveprof-") != std::string::npos,
                        .is_generated = is_generated(mapping)};
  const std::optional<uint64_t> bias = code.file ? bias_of(mapping, *code.file) : std::nullopt;
  if (!bias) return module;
  module.bias = *bias;
  module.frames = code.frames;
  if (const uint64_t entry = code.file->header().entry) module.entry = *bias + entry;
  if (code.python.address != 0) {
    module.python = {*bias + code.python.address, code.python.minor_version};
  }
  return module;
}

}  // namespace

void AddressSpace::add(const CodeMapping& mapping) {
  const auto put = [this](const CodeMapping& piece) {
    by_end_[piece.end] = std::make_shared<Entry>(Entry{piece});
  };
  for (auto old = by_end_.upper_bound(mapping.start);
       old != by_end_.end() && old->second->mapping.start < mapping.end;
       old = by_end_.upper_bound(mapping.start)) {
    const CodeMapping covered = old->second->mapping;
    by_end_.erase(old);
    if (covered.start < mapping.start) put(part_of(covered, covered.start, mapping.start));
    if (covered.end > mapping.end) put(part_of(covered, mapping.end, covered.end));
  }
  put(mapping);
  if (mapping.path.ends_with("libwaveprof-probes.so")) in_probes_library_ = mapping.start;
  const std::string_view name = std::string_view(mapping.path).substr(mapping.path.rfind('/') + 1);
  if (name.starts_with("jit-") && name.ends_with(".dump")) jit_dump_ = mapping.path;
}

void AddressSpace::reload(Task task) {
  const std::vector<CodeMapping> mappings = code_mappings(task);
  if (mappings.empty()) return;
  AddressSpace present;
  for (const CodeMapping& mapping : mappings) {
    present.add(mapping);
    const auto known = by_end_.find(mapping.end);
    if (known == by_end_.end()) continue;
    const CodeMapping& old = known->second->mapping;
    if (old.start == mapping.start && old.offset == mapping.offset && old.inode == mapping.inode) {
      present.by_end_[mapping.end] = known->second;
    }
  }
  *this = std::move(present);
}

const AddressSpace::Code* AddressSpace::find(uint64_t address, CodeFiles& files, Task task) {
  const auto found = by_end_.upper_bound(address);
  if (found == by_end_.end() || address < found->second->mapping.start) return nullptr;
  Entry& entry = *found->second;
  if (!entry.code) {
    const CodeFile& file = files.of(entry.mapping, task);
    entry.code = {module_of(entry.mapping, file), &file};
  }
  return &*entry.code;
}

uint64_t AddressSpace::moved_code(CodeFiles& files, Task task) {
  const Code* probes = find(in_probes_library_, files, task);
  if (probes == nullptr || probes->file->moved_code == 0) return 0;
  return probes->module.bias + probes->file->moved_code;
}

}  // namespace waveprof::launch
