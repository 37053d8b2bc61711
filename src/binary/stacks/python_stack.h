// The Python frames of a thread, read from CPython's memory while the thread is interrupted or
// blocked. No interpreter function is called and the GIL is not needed.
//
// Each run of the interpreter's loop keeps a small record on the native stack. Its address is the
// frames' anchor: it shows which thread they belong to, and where they go among the native frames.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "binary/stacks/python_layout.h"

namespace waveprof::binary {

struct PythonFrame {
  uint64_t anchor;
  uint32_t function;  // from the StackDictionary
  uint32_t line;
};

class PythonStack {
 public:
  static constexpr size_t kMaxFrames = 512;

  PythonStack(StackDictionary& dictionary, ProcessMemory& memory)
      : dictionary_(dictionary), memory_(memory) {}

  // The frames, innermost first, of the thread that has its innermost anchor in [low, high).
  std::span<const PythonFrame> read(const PythonRuntime& runtime, uint64_t low, uint64_t high);

 private:
  // The address of a freed code object is soon another's, so `identity` is checked each time.
  struct KnownCode {
    uint64_t identity;
    uint64_t offset;
    uint32_t line;
    uint32_t function;
  };

  template <class Visit>
  void walk(uint64_t thread, Visit visit);
  bool runs_within(uint64_t thread, uint64_t low, uint64_t high);
  uint64_t find_thread(uint64_t low, uint64_t high);
  uint64_t instruction_offset(uint64_t frame, uint64_t code);
  const KnownCode* describe(uint64_t frame);

  StackDictionary& dictionary_;
  ProcessMemory& memory_;
  PythonRuntime runtime_;
  std::optional<PythonLayout> layout_;
  uint64_t last_thread_ = 0;
  std::array<PythonFrame, kMaxFrames> frames_;
  std::array<KnownCode, 256> known_code_{};
  std::array<char, 256> name_;
  std::array<char, 1024> file_;
};

}  // namespace waveprof::binary
