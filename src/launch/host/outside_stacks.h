// Turns the registers of another process's thread into a whole call stack, native and Python frames
// in one list. For one thread of the launcher at a time.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "binary/stacks/python_stack.h"
#include "binary/stacks/unwinder.h"
#include "launch/host/address_space.h"
#include "launch/host/jit_names.h"
#include "launch/host/outside_memory.h"
#include "launch/sampling.h"

namespace waveprof::launch {

// Innermost first, in the form of capture::StackSample.
using Frames = std::vector<uint64_t>;

// What is kept of a process from one stack to the next. It lasts until the process calls exec.
struct ProcessStacks {
  AddressSpace space;
  // Without the kernel's records of them, the mappings are read again from time to time.
  bool follows_proc = false;
  bool has_gaps = false;  // some of those records were lost, so they are read once
  model::Time reloaded_at = 0;
  OutsideMemory python_code{256, 2};
  OutsideMemory moved_code{256, 16};
  std::unique_ptr<binary::PythonStack> python;
  OutsideMemory runtime_tables{256, 2};
  std::unique_ptr<binary::ManagedRuntime> runtime;
  std::shared_ptr<JitNames> jit_names;  // once a stack has led through generated code
};

struct ThreadStacks {
  OutsideMemory stack{binary::kPageBytes, 2};
  OutsideMemory python_frames{512, 32};
  uint64_t python_state = 0;
  std::vector<binary::PythonFrame> last_python;
  uint32_t last_python_age = 0;  // in stacks
  // Its last stack needed memory that changes as the thread runs on.
  bool needs_prompt_reading = false;
};

struct ThreadState {
  Task task;
  model::Time time = 0;
  binary::Registers registers;
  std::string_view stack_top;  // a copy, from the stack pointer up; the rest is read from memory
  bool has_blocked_since = false;
  // Whether collection has paused between `time` and a later moment. It may be empty.
  std::function<bool(model::Time)> has_paused_by;
};

class OutsideStacks final : binary::PythonNames {
 public:
  OutsideStacks(const StackSampling& options, capture::SampleWriter& writer);

  // Never empty. A stack that could not be followed to its start ends with "[incomplete stack]".
  Frames read(const ThreadState& state, ProcessStacks& process, ThreadStacks& thread);
  // What the last stack was made from. It lasts until the next.
  const binary::NativeStack& last_native() const { return last_native_; }
  uint64_t label(std::string_view text);
  // Nothing if there is no code at that address.
  std::optional<uint64_t> frame_at(uint64_t address, ProcessStacks& process, Task task);
  // Writes the names of generated code that have become known, and with `is_last` all that are
  // left.
  void update_jit_names(bool is_last);
  bool met_unknown_python() const { return met_unknown_python_; }

 private:
  uint32_t python_function(std::string_view name, std::string_view file) override;
  std::vector<binary::PythonFrame> python_frames(const binary::NativeStack& stack,
                                                 const ThreadState& state, ProcessStacks& process,
                                                 ThreadStacks& thread);
  Frames merge(const binary::NativeStack& stack, std::span<const binary::PythonFrame> python,
               const ThreadState& state, ProcessStacks& process,
               binary::ProcessMemory& stack_memory);
  uint64_t native_frame(const binary::NativeStack& stack, size_t index, const ThreadState& state,
                        ProcessStacks& process, binary::ProcessMemory& stack_memory);
  JitNames& jit_names_of(ProcessStacks& process, Task task);

  StackSampling::Python python_;
  bool own_frames_;
  capture::SampleWriter& writer_;
  CodeFiles files_;
  binary::Unwinder unwinder_;
  binary::NativeStack last_native_;
  std::vector<std::shared_ptr<JitNames>> jit_names_;  // they outlast their processes a little
  bool met_unknown_python_ = false;
};

}  // namespace waveprof::launch
