// The code that a process has loaded, learned from /proc/PID/maps when a stack first leads there.
// The loader is never asked, because the interrupted thread may hold its lock. Instead each
// module has a fingerprint in memory, whose change shows that it was unloaded.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "binary/call_frames.h"
#include "binary/stacks/memory_map.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::binary {

struct PythonRuntime {
  uint64_t address = 0;  // of _PyRuntime; 0 in a module that is not CPython
  uint32_t minor_version = 0;
};

struct Module {
  using Fingerprint = std::array<uint64_t, 4>;

  bool holds(uint64_t address) const { return start <= address && address < end; }
  bool still_loaded(ProcessMemory& memory) const;

  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t bias = 0;
  uint32_t serial = 0;  // never used twice in one table
  bool is_waveprof = false;
  CallFrames frames;
  PythonRuntime python;

  uint64_t fingerprint_address = 0;
  Fingerprint fingerprint{};
  uint64_t expiry = 0;  // generated code has no fingerprint, and is looked up again after a time
};

// Learns what the numbers in stacks mean. It is called wherever stacks are read.
class StackDictionary {
 public:
  // `module` replaces whatever was at its addresses. `build_id` is in hexadecimal.
  virtual void add_module(const Module& module, std::string_view path,
                          std::string_view build_id) = 0;
  // These return a number for frames that have a name instead of an address.
  virtual uint32_t python_function(std::string_view name, std::string_view file) = 0;
  virtual uint32_t label(std::string_view text) = 0;

 protected:
  ~StackDictionary() = default;
};

// Shared by all threads, also in signal handlers, which must block other signals meanwhile.
class ModuleTable {
 public:
  ModuleTable(uint32_t pid, StackDictionary& dictionary) : map_(pid), dictionary_(dictionary) {}

  // `is_code` says that the address is not a guess, and so is worth a search at any cost.
  std::optional<Module> find(uint64_t address, bool is_code, ProcessMemory& memory);
  StackDictionary& dictionary() const { return dictionary_; }
  // Changes when a module is replaced. Copies are stale then, even if theirs has come back since.
  uint32_t replacements() const { return replacements_.load(std::memory_order_relaxed); }
  // In a forked child, where the thread that was changing the table no longer exists.
  void recover_from_fork();

 private:
  static constexpr size_t kCapacity = 1024;

  bool lock();
  std::optional<Module> discover(uint64_t address, Module* expired, ProcessMemory& memory);
  void insert(const Module& module);

  MemoryMap map_;
  StackDictionary& dictionary_;
  std::atomic<bool> locked_ = false;
  std::atomic<uint32_t> replacements_ = 0;
  uint64_t no_guesses_before_ = 0;
  uint32_t last_serial_ = 0;
  size_t count_ = 0;
  union {
    Module modules_[kCapacity];  // in a union, so that unused pages are never touched
  };
};

}  // namespace waveprof::binary
