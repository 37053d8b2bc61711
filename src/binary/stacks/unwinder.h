// Walks native stacks by their call frame information, so code needs no frame pointers. The rule
// for each address is kept, which makes a known frame cost a table look-up and a few loads.
//
// An Unwinder belongs to one thread at a time, and may serve many processes. It does not allocate.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "binary/stacks/modules.h"
#include "binary/stacks/registers.h"

namespace waveprof::binary {

struct NativeFrame {
  uint64_t address;  // inside an instruction: for a caller, the return address minus 1
  uint64_t stack_pointer;
  uint64_t module_bias;
  uint32_t module_serial;
  bool in_python;
  bool in_waveprof;
  bool is_generated;
  bool is_described;       // by call frame information
  uint64_t frame_pointer;  // that register's value, whatever it is used for; 0 if it is not known
};

struct NativeStack {
  std::span<const NativeFrame> frames;  // innermost first
  bool complete = false;                // it reaches the function that the thread began with
  PythonRuntime python;                 // of the frames that are in_python
};

class Unwinder {
 public:
  static constexpr size_t kMaxFrames = 512;

  // Needs at least the program counter and the stack pointer. The result lasts until the next call.
  NativeStack unwind(Registers registers, Modules& modules, ProcessMemory& memory);

 private:
  enum class Step { kCaller, kInterruptedCode, kOutermost, kLost };

  // A row in which the return address is just below the CFA, and registers are saved near it.
  struct PlainRule {
    uint64_t address;
    uint32_t module_serial;
    int32_t cfa_offset;
    uint8_t cfa_register;
    bool outermost;
    std::array<int8_t, Registers::kCalleeSaved.size()> saved_at;  // words from the CFA, or 0
  };

  static bool make_plain(const FrameRow& row, PlainRule& rule);
  Step step(const Module& module, uint64_t address, Registers& registers);
  Step apply(const PlainRule& rule, Registers& registers);
  Step apply(const FrameRow& row, const FrameEntry& entry, Registers& registers);
  Step guess_caller(Registers& registers, bool was_interrupted);
  Step leave_generated_code(Registers& registers, bool was_interrupted);
  bool leads_to_callers(Registers registers);
  void guess_frame_pointer(uint64_t function, int32_t cfa_offset, Registers& registers);
  bool is_return_address(uint64_t address);

  Modules* modules_ = nullptr;  // these two are those of the present walk
  ProcessMemory* memory_ = nullptr;
  std::array<NativeFrame, kMaxFrames> frames_;
  std::array<PlainRule, 1024> rules_{};
};

}  // namespace waveprof::binary
