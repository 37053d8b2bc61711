// A thread's whole call stack, native and Python frames in one list, as a capture stores it.
// It serves both the agent's signal handler and the launcher, which reads blocked threads.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "binary/stacks/python_stack.h"
#include "binary/stacks/unwinder.h"

namespace waveprof::binary {

struct StackOptions {
  bool python_frames = true;
  bool interpreter_frames = false;  // CPython's own functions, in stacks that have Python frames
  bool own_frames = false;          // waveprof's functions, other than the innermost frame
};

class StackReader {
 public:
  StackReader(ModuleTable& modules, ProcessMemory& memory, const StackOptions& options)
      : options_(options),
        dictionary_(modules.dictionary()),
        unwinder_(modules, memory),
        python_(modules.dictionary(), memory) {}

  // Never empty. Innermost first, in the form of capture::StackSample; it lasts until the next
  // call. A stack that could not be followed to its end finishes with "[incomplete stack]".
  std::span<const uint64_t> read(const Registers& registers, CodeTranslator translator = nullptr);

 private:
  std::span<const PythonFrame> python_frames(const NativeStack& stack);

  StackOptions options_;
  StackDictionary& dictionary_;
  Unwinder unwinder_;
  PythonStack python_;
  std::array<uint64_t, Unwinder::kMaxFrames + PythonStack::kMaxFrames + 1> frames_;
};

}  // namespace waveprof::binary
