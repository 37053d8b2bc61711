#include "binary/stacks/own_modules.h"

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

// The memory is never given back, as other threads may hold copies of the module.
void add_missing_index(CallFrames& frames) {
  const size_t rows = frames.missing_index_rows();
  if (rows == 0) return;
  void* room = mmap(nullptr, rows * sizeof(CallFrames::StoredRow), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room != MAP_FAILED) frames.build_index(static_cast<CallFrames::StoredRow*>(room), rows);
}

OwnModule describe(const LoadedElf& file, const Mapping& mapping, OwnMemory& memory) {
  OwnModule module{{.start = file.code().address,
                    .end = file.code().address + file.code().size,
                    .bias = file.bias()}};
  module.is_waveprof =
      std::string_view(mapping.path).find("/libwaveprof-") != std::string_view::npos;
  module.fingerprint_address = mapping.file_start + offsetof(Elf64_Ehdr, e_entry);
  const std::optional<Elf64_Phdr> index = file.segment(PT_GNU_EH_FRAME);
  if (const auto holder = index ? file.segment_holding(*index) : std::nullopt) {
    module.frames = {memory.view(module.bias + holder->p_vaddr, holder->p_filesz), holder->p_vaddr,
                     index->p_vaddr};
    add_missing_index(module.frames);
  }
  if (const uint64_t build_id = file.build_id().address) module.fingerprint_address = build_id;
  module.fingerprint = memory.at<OwnModule::Fingerprint>(module.fingerprint_address);
  return module;
}

}  // namespace

bool OwnModule::still_loaded(ProcessMemory& memory) const {
  if (fingerprint_address == 0) return capture::nanoseconds() < expiry;
  return memory.at<Fingerprint>(fingerprint_address) == fingerprint;
}

bool OwnModuleTable::lock() {
  for (const uint64_t deadline = capture::nanoseconds() + kLockPatience; locked_.exchange(true);
       sched_yield()) {
    if (capture::nanoseconds() > deadline) return false;
  }
  return true;
}

void OwnModuleTable::recover_from_fork() {
  if (locked_.exchange(false)) count_ = 0;
}

std::optional<OwnModule> OwnModuleTable::find(uint64_t address, bool is_code, OwnMemory& memory) {
  if (!lock()) return std::nullopt;
  OwnModule* known = std::find_if(modules_, modules_ + count_,
                                  [&](const OwnModule& module) { return module.holds(address); });
  std::optional<OwnModule> module;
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

std::optional<OwnModule> OwnModuleTable::discover(uint64_t address, OwnModule* expired,
                                                  OwnMemory& memory) {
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
    insert({{.start = address, .end = address}});
    return std::nullopt;
  }
  const std::optional<LoadedElf> file = LoadedElf::at(memory, *mapping, address, headers);
  OwnModule module = file ? describe(*file, *mapping, memory)
                          : OwnModule{{.start = mapping->start, .end = mapping->end}};
  if (!file) module.expiry = started + kGeneratedCodeLifetime;
  if (!file && expired != nullptr && expired->expiry != 0 && expired->start == module.start &&
      expired->end == module.end) {
    expired->expiry = module.expiry;
    return *expired;
  }
  module.serial = ++last_serial_;
  insert(module);
  return module;
}

// An empty module only removes the one around it.
void OwnModuleTable::insert(const OwnModule& module) {
  const auto overlaps = [&](const OwnModule& old) {
    return old.start < module.end && module.start < old.end;
  };
  count_ = std::remove_if(modules_, modules_ + count_, overlaps) - modules_;
  if (module.start == module.end) return;
  modules_[count_ < kCapacity ? count_++ : module.serial % kCapacity] = module;
}

}  // namespace waveprof::binary
