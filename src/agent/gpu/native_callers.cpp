#include "agent/gpu/native_callers.h"

#include <unwind.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <string>

#include "agent/agent.h"
#include "binary/stacks/loaded_elf.h"

namespace waveprof::agent {
namespace {

std::string hex_build_id(const binary::LoadedElf& file, binary::OwnMemory& memory) {
  const binary::LoadedElf::Bytes id = file.build_id();
  std::string text;
  for (const unsigned char byte : memory.view(id.address, id.size)) {
    char digits[3];
    std::snprintf(digits, sizeof digits, "%02x", byte);
    text += digits;
  }
  return text;
}

// The loader is not asked, since its lock may be held by a thread that waits for the GPU's driver.
class DefinedModules {
 public:
  void add(std::span<const uint64_t> addresses) {
    const std::lock_guard lock(mutex_);
    for (const uint64_t address : addresses) {
      const auto next = starts_.upper_bound(address);
      if (next == starts_.end() || next->second > address) define_module_at(address);
    }
  }

 private:
  void define_module_at(uint64_t address) {
    const std::optional<binary::Mapping> mapping = map_.find(address);
    if (!mapping) return;
    starts_[mapping->end] = mapping->start;
    binary::OwnMemory memory;
    const uint64_t headers =
        mapping->file_start + memory.at<Elf64_Ehdr>(mapping->file_start).e_phoff;
    const auto file = binary::LoadedElf::at(memory, *mapping, address, headers);
    if (!file) return;
    define_module({ticks(), mapping->start, mapping->end, file->bias(), intern(mapping->path),
                   intern(hex_build_id(*file, memory))});
  }

  std::mutex mutex_;
  binary::MemoryMap map_{0};
  std::map<uint64_t, uint64_t> starts_;  // of the mappings that were seen, by their ends
};

}  // namespace

std::span<const uint64_t> find_native_callers(std::span<uint64_t> room) {
  std::span<uint64_t> rest = room;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* argument) {
        auto& unfilled = *static_cast<std::span<uint64_t>*>(argument);
        const uint64_t return_address = _Unwind_GetIP(frame);
        if (unfilled.empty() || return_address == 0) return _URC_END_OF_STACK;
        unfilled[0] = return_address - 1;
        unfilled = unfilled.subspan(1);
        return _URC_NO_REASON;
      },
      &rest);
  const std::span<const uint64_t> frames = room.first(room.size() - rest.size());
  static auto& modules = *new DefinedModules;
  modules.add(frames);
  return frames;
}

}  // namespace waveprof::agent
