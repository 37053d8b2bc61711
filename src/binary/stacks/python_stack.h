// The Python frames of a thread, read from CPython's memory. No interpreter function is called and
// the GIL is not needed. The thread may be running, so any pointer may be stale.
//
// Each run of the interpreter's loop keeps a small record on the native stack. Its address is the
// frames' anchor: it shows which thread they belong to, and where they go among the native frames.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

#include "binary/stacks/python_layout.h"

namespace waveprof::binary {

struct PythonFrame {
  uint64_t anchor;
  uint32_t function;  // from PythonNames
  uint32_t line;
};

class PythonNames {
 public:
  virtual uint32_t python_function(std::string_view name, std::string_view file) = 0;

 protected:
  ~PythonNames() = default;
};

// Serves the threads of one process.
class PythonStack {
 public:
  static constexpr size_t kMaxFrames = 512;

  struct Thread {
    ProcessMemory& frames;  // where what changes with every call is read
    uint64_t& state;        // its PyThreadState if that is known, which spares a search
    // The native stack of its runs of the interpreter is [low, high).
    uint64_t low;
    uint64_t high;

    bool holds(uint64_t anchor) const { return low <= anchor && anchor < high; }
  };

  // Code objects and their names are read from `code`.
  PythonStack(const PythonRuntime& runtime, PythonNames& names, ProcessMemory& code)
      : runtime_(runtime), layout_(PythonLayout::of(runtime, code)), names_(names), code_(code) {}

  const PythonRuntime& runtime() const { return runtime_; }
  // Innermost first.
  std::vector<PythonFrame> read(const Thread& thread);

 private:
  // The address of a freed code object is soon another's, so `identity` is checked each time.
  struct KnownCode {
    uint64_t identity;
    uint64_t offset;
    uint32_t line;
    uint32_t function;
  };

  template <class Visit>
  void walk(ProcessMemory& memory, uint64_t state, Visit visit);
  uint64_t anchor_of(const Thread& thread, ProcessMemory& memory, uint64_t state);
  uint64_t recall_state(const Thread& thread);
  uint64_t search_state(const Thread& thread);
  uint64_t find_state(const Thread& thread);
  uint64_t instruction_offset(ProcessMemory& frames, uint64_t frame, uint64_t code);
  const KnownCode* describe(ProcessMemory& frames, uint64_t frame);

  PythonRuntime runtime_;
  std::optional<PythonLayout> layout_;
  PythonNames& names_;
  ProcessMemory& code_;
  // What searches came across. Without it, each of many threads would go through all the others.
  std::map<uint64_t, uint64_t> state_at_anchor_;
  std::array<KnownCode, 1024> known_code_{};
  std::array<char, 256> name_;
  std::array<char, 1024> file_;
};

}  // namespace waveprof::binary
