// Walks native stacks by their call frame information, so code needs no frame pointers. The rule
// for each address is kept, which makes a known frame cost a table look-up and a few loads.
//
// An Unwinder belongs to one thread at a time. It does not allocate.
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
  bool in_python;
  bool in_waveprof;
};

struct NativeStack {
  std::span<const NativeFrame> frames;  // innermost first
  bool complete = false;                // it reaches the function that the thread began with
  PythonRuntime python;                 // of the frames that are in_python
};

// Maps an address in patched-in code, with its stack pointer, to those of the original code.
using CodeTranslator = void (*)(uint64_t& pc, uint64_t& sp);

class Unwinder {
 public:
  static constexpr size_t kMaxFrames = 512;

  Unwinder(ModuleTable& modules, ProcessMemory& memory) : modules_(modules), memory_(memory) {}

  // Needs at least the program counter and the stack pointer. The result lasts until the next call.
  NativeStack unwind(Registers registers, CodeTranslator translator);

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

  struct NearModule {
    Module module;
    uint64_t checked_in_walk = 0;
  };

  static bool make_plain(const FrameRow& row, PlainRule& rule);
  const Module* module_at(uint64_t address, bool is_code);
  Step step(const Module& module, uint64_t address, Registers& registers);
  Step apply(const PlainRule& rule, Registers& registers);
  Step apply(const FrameRow& row, const FrameEntry& entry, Registers& registers);
  Step guess_caller(Registers& registers, bool was_interrupted);
  void guess_frame_pointer(const FrameEntry& entry, Registers& registers);
  bool is_return_address(uint64_t address);

  ModuleTable& modules_;
  ProcessMemory& memory_;
  uint64_t walk_ = 0;
  uint32_t replacements_seen_ = 0;
  std::array<NearModule, 24> near_modules_;
  size_t next_near_module_ = 0;
  std::array<NativeFrame, kMaxFrames> frames_;
  std::array<PlainRule, 1024> rules_{};
};

}  // namespace waveprof::binary
