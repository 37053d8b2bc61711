#include "binary/stacks/modules.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>

#include "binary/stacks/loaded_elf.h"
#include "capture/clock.h"

namespace waveprof::binary {
namespace {

constexpr uint64_t kGeneratedCodeLifetime = 250'000'000;
constexpr uint64_t kLockPatience = 100'000'000;
// Searches for addresses that turn out to be garbage get a hundredth of the time at most.
constexpr uint64_t kFruitlessSearchPenalty = 100;

class HexText {
 public:
  HexText(ProcessMemory& memory, LoadedElf::Bytes bytes) {
    for (uint64_t index = 0; index < bytes.size && size_ < digits_.size(); ++index) {
      const auto byte = memory.at<uint8_t>(bytes.address + index);
      for (const int digit : {byte >> 4, byte & 15}) digits_[size_++] = "0123456789abcdef"[digit];
    }
  }
  std::string_view view() const { return {digits_.data(), size_}; }

 private:
  std::array<char, 128> digits_;
  size_t size_ = 0;
};

PythonRuntime python_in(const LoadedElf& file, ProcessMemory& memory) {
  const uint64_t runtime = file.exported_symbol("_PyRuntime");
  if (runtime == 0) return {};
  if (const uint64_t version = file.exported_symbol("Py_Version")) {
    return {runtime, memory.at<uint32_t>(version) >> 16 & 0xff};
  }
  // Py_Version came in 3.11, and Py_NewRef in 3.10.
  return {runtime, file.exported_symbol("Py_NewRef") != 0 ? 10U : 9U};
}

// The memory is never given back, as other threads may hold copies of the module.
void add_missing_index(CallFrames& frames) {
  const size_t rows = frames.missing_index_rows();
  if (rows == 0) return;
  void* room = mmap(nullptr, rows * sizeof(CallFrames::StoredRow), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room != MAP_FAILED) frames.build_index(static_cast<CallFrames::StoredRow*>(room), rows);
}

Module describe(const LoadedElf& file, const Mapping& mapping, ProcessMemory& memory) {
  Module module{.start = file.code().address,
                .end = file.code().address + file.code().size,
                .bias = file.bias()};
  module.is_waveprof =
      std::string_view(mapping.path).find("/libwaveprof-") != std::string_view::npos;
  module.python = python_in(file, memory);
  module.fingerprint_address = mapping.file_start + offsetof(Elf64_Ehdr, e_entry);
  const std::optional<Elf64_Phdr> index = file.segment(PT_GNU_EH_FRAME);
  if (const auto holder = index ? file.segment_holding(*index) : std::nullopt) {
    const uint64_t address = module.bias + holder->p_vaddr;
    module.frames = {memory.segment(mapping.path, holder->p_offset, address, holder->p_filesz),
                     address, module.bias + index->p_vaddr};
    add_missing_index(module.frames);
  }
  if (const uint64_t build_id = file.build_id().address) module.fingerprint_address = build_id;
  module.fingerprint = memory.at<Module::Fingerprint>(module.fingerprint_address);
  return module;
}

}  // namespace

bool Module::still_loaded(ProcessMemory& memory) const {
  if (fingerprint_address == 0) return capture::nanoseconds() < expiry;
  return memory.at<Fingerprint>(fingerprint_address) == fingerprint;
}

bool ModuleTable::lock() {
  for (const uint64_t deadline = capture::nanoseconds() + kLockPatience; locked_.exchange(true);
       sched_yield()) {
    if (capture::nanoseconds() > deadline) return false;
  }
  return true;
}

void ModuleTable::recover_from_fork() {
  if (locked_.exchange(false)) count_ = 0;
}

std::optional<Module> ModuleTable::find(uint64_t address, bool is_code, ProcessMemory& memory) {
  if (!lock()) return std::nullopt;
  Module* known = std::find_if(modules_, modules_ + count_,
                               [&](const Module& module) { return module.holds(address); });
  std::optional<Module> module;
  char byte = 0;
  if (known != modules_ + count_) {
    module = known->still_loaded(memory) ? *known : discover(address, known, memory);
  } else if (is_code ||
             (capture::nanoseconds() >= no_guesses_before_ && memory.read(address, &byte, 1))) {
    module = discover(address, nullptr, memory);
  }
  locked_ = false;
  return module;
}

std::optional<Module> ModuleTable::discover(uint64_t address, Module* expired,
                                            ProcessMemory& memory) {
  const uint64_t started = capture::nanoseconds();
  std::optional<Mapping> mapping = map_.find(address);
  const uint64_t offset = mapping ? memory.at<Elf64_Ehdr>(mapping->file_start).e_phoff : 0;
  uint64_t headers = mapping ? mapping->file_start + offset : 0;
  // Tools that edit a finished file move its program headers to a new segment.
  if (offset >= kPageBytes && mapping->executable) {
    headers = map_.address_of_offset(mapping->inode, offset).value_or(headers);
    mapping = map_.find(address);
  }
  if (!mapping || !mapping->executable) {
    no_guesses_before_ = started + (capture::nanoseconds() - started) * kFruitlessSearchPenalty;
    insert({.start = address, .end = address});
    return std::nullopt;
  }
  const std::optional<LoadedElf> file = LoadedElf::at(memory, *mapping, address, headers);
  Module module = file ? describe(*file, *mapping, memory)
                       : Module{.start = mapping->start,
                                .end = mapping->end,
                                .expiry = started + kGeneratedCodeLifetime};
  if (!file && expired != nullptr && expired->expiry != 0 && expired->start == module.start &&
      expired->end == module.end) {
    expired->expiry = module.expiry;
    return *expired;
  }
  module.serial = ++last_serial_;
  insert(module);
  if (file) {
    dictionary_.add_module(module, mapping->path, HexText(memory, file->build_id()).view());
  } else {
    dictionary_.add_module(module, "[generated code]", "");
  }
  return module;
}

// An empty module only removes the one around it.
void ModuleTable::insert(const Module& module) {
  const auto overlaps = [&](const Module& old) {
    return old.start < module.end && module.start < old.end;
  };
  const size_t kept = std::remove_if(modules_, modules_ + count_, overlaps) - modules_;
  if (kept != count_ || kept == kCapacity) ++replacements_;
  count_ = kept;
  if (module.start == module.end) return;
  modules_[count_ < kCapacity ? count_++ : module.serial % kCapacity] = module;
}

}  // namespace waveprof::binary
