// What CPython knows of its threads, read from its memory: who holds the GIL, and their names.
// The process may be running, so an answer can be a moment old, and any pointer stale.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/stacks/python_layout.h"

namespace waveprof::binary {

// Thread ids here are those that the process itself sees, which differ in a container.
struct Gil {
  // Whether a thread that waits on this futex waits for the GIL.
  bool has_futex(uint64_t futex) const { return futex - address < kBytes; }

  static constexpr uint64_t kBytes = 208;  // to the last of its futexes
  uint64_t address = 0;
  uint32_t holder_tid = 0;  // 0 while it is free
  uint64_t switches = 0;    // how often it has gone to another thread
};

class PythonThreads {
 public:
  // Nothing for a version that we do not know.
  static std::optional<PythonThreads> of(const PythonRuntime& runtime, ProcessMemory& memory);

  // One for each interpreter that has its own. Where the GIL is turned off, nobody holds it.
  std::vector<Gil> gils(ProcessMemory& memory) const;
  // The address of each thread's PyThreadState, by thread id.
  std::map<uint32_t, uint64_t> states(ProcessMemory& memory) const;
  // By thread id, as the `threading` module has them.
  std::map<uint32_t, std::string> names(ProcessMemory& memory) const;

 private:
  struct Offsets {
    uint32_t modules;    // in the interpreter
    uint32_t gil;        // up to 3.11 the GIL is in the runtime; then interpreters point to it
    uint32_t thread_id;  // in a thread's state: its pthread_t. From 3.11 on, its id follows
  };

  PythonThreads(const PythonRuntime& runtime, const PythonLayout& layout, const Offsets& offsets)
      : runtime_(runtime), layout_(layout), offsets_(offsets) {}

  std::vector<uint64_t> interpreters(ProcessMemory& memory) const;
  uint32_t tid_of(ProcessMemory& memory, uint64_t state) const;

  PythonRuntime runtime_;
  PythonLayout layout_;
  Offsets offsets_;
};

}  // namespace waveprof::binary
