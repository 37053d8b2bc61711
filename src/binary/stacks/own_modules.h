// The calling process's code, learned from /proc/self/maps when a stack first leads there. The
// loader is never asked, because the interrupted thread may hold its lock. Instead each module has
// a fingerprint in memory, whose change shows that it was unloaded.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "binary/stacks/memory_map.h"
#include "binary/stacks/modules.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::binary {

struct OwnModule : Module {
  using Fingerprint = std::array<uint64_t, 4>;

  bool still_loaded(ProcessMemory& memory) const;

  uint64_t fingerprint_address = 0;
  Fingerprint fingerprint{};
  uint64_t expiry = 0;  // generated code has no fingerprint, and is looked up again after a time
};

// Shared by all threads, also in signal handlers, which must block other signals meanwhile.
class OwnModuleTable {
 public:
  OwnModuleTable() : map_(0) {}

  std::optional<OwnModule> find(uint64_t address, bool is_code, OwnMemory& memory);
  // In a forked child, where the thread that was changing the table no longer exists.
  void recover_from_fork();

 private:
  static constexpr size_t kCapacity = 1024;

  bool lock();
  std::optional<OwnModule> discover(uint64_t address, OwnModule* expired, OwnMemory& memory);
  void insert(const OwnModule& module);

  MemoryMap map_;
  std::atomic<bool> locked_ = false;
  uint64_t no_guesses_before_ = 0;
  uint32_t last_serial_ = 0;
  size_t count_ = 0;
  union {
    OwnModule modules_[kCapacity];  // in a union, so that unused pages are never touched
  };
};

}  // namespace waveprof::binary
