#include "launch/host/outside_stacks.h"

#include <algorithm>
#include <utility>

#include "binary/stacks/moved_code.h"
#include "model/entities.h"

namespace waveprof::launch {
namespace {

using binary::NativeStack;
using binary::PythonFrame;
using capture::SampleWriter;

constexpr uint64_t kMappingsLifetimeNs = 50'000'000;
constexpr uint32_t kOldestPythonFrames = 16;
constexpr uint64_t kRedZoneBytes = 128;

// The process as the unwinder sees it during one walk.
class View final : public binary::Modules, public binary::ProcessMemory {
 public:
  View(const ThreadState& state, ProcessStacks& process, ThreadStacks& thread, CodeFiles& files)
      : state_(state), process_(process), thread_(thread), files_(files) {
    if (std::exchange(process.has_gaps, false)) process.space.reload(state.task);
    if (state.time > process.reloaded_at + kMappingsLifetimeNs) reload();
    moved_code_ = process.space.moved_code(files, state.task);
    process.moved_code.expire_before(state.time, state.task.tid);
    process.runtime_tables.expire_before(state.time, state.task.tid);
    thread.stack.expire_before(state.time, state.task.tid);
  }

  const binary::Module* find(uint64_t address, bool is_code) override {
    const AddressSpace::Code* code = code_at(address);
    if (code == nullptr && (is_code || may_be_new_code(address)) && reload())
      code = code_at(address);
    if (code == nullptr) return nullptr;
    if (code->file->make_runtime != nullptr && process_.runtime == nullptr) {
      process_.runtime =
          code->file->make_runtime(*code->file->file, code->module.bias, process_.runtime_tables);
    }
    return &code->module;
  }

  bool step_generated(binary::Registers& registers, bool was_interrupted) override {
    return process_.runtime != nullptr && process_.runtime->step(registers, was_interrupted, *this);
  }

  void translate(uint64_t& pc, uint64_t& sp) override {
    if (moved_code_ != 0) binary::find_original(process_.moved_code, moved_code_, pc, sp);
  }

  // Code comes from its file, which outlasts the process.
  bool read(uint64_t address, void* bytes, size_t count) override {
    const uint64_t offset = address - state_.registers.sp();
    std::string_view known = state_.stack_top.substr(std::min(offset, state_.stack_top.size()));
    if (known.size() < count) {
      // An epilogue's rules still point at registers that it has popped.
      if (-offset <= kRedZoneBytes && !state_.stack_top.empty()) return false;
      const AddressSpace::Code* code = code_at(address);
      if (code != nullptr && code->file->file) {
        known = code->file->file->bytes_at(address - code->module.bias);
      }
    }
    if (known.size() >= count) return known.copy(static_cast<char*>(bytes), count) == count;
    const bool is_readable = thread_.stack.read(address, bytes, count);
    thread_.needs_prompt_reading |= is_readable;
    return is_readable;
  }

 private:
  const AddressSpace::Code* code_at(uint64_t address) {
    return process_.space.find(address, files_, state_.task);
  }

  // Searches for addresses that are not even readable would take too much time.
  bool may_be_new_code(uint64_t address) {
    char byte = 0;
    return process_.follows_proc && thread_.stack.read(address, &byte, 1);
  }

  bool reload() {
    if (!process_.follows_proc || process_.reloaded_at == state_.time) return false;
    process_.reloaded_at = state_.time;
    process_.space.reload(state_.task);
    return true;
  }

  const ThreadState& state_;
  ProcessStacks& process_;
  ThreadStacks& thread_;
  CodeFiles& files_;
  uint64_t moved_code_ = 0;
};

// Where the native frame at `index` ends on the stack.
uint64_t end_of(const NativeStack& stack, size_t index) {
  return stack.frames[std::min(index + 1, stack.frames.size() - 1)].stack_pointer;
}

// A generator that is just yielding has no link to its caller. So a stack that ends short of where
// the last one did is read again.
std::vector<PythonFrame> read_whole(binary::PythonStack& python,
                                    const binary::PythonStack::Thread& place,
                                    ThreadStacks& thread) {
  constexpr int kMostReads = 3;
  std::vector<PythonFrame> frames = python.read(place);
  const auto may_be_torn = [&] {
    return !thread.last_python.empty() &&
           (frames.empty() || frames.back().anchor != thread.last_python.back().anchor);
  };
  for (int reads = 1; reads < kMostReads && may_be_torn(); ++reads) {
    thread.python_frames.fetch();
    frames = python.read(place);
  }
  return frames;
}

}  // namespace

OutsideStacks::OutsideStacks(const StackSampling& options, SampleWriter& writer)
    : python_(options.python), own_frames_(options.own_frames), writer_(writer), files_(writer) {}

uint32_t OutsideStacks::python_function(std::string_view name, std::string_view file) {
  return model::index_of(writer_.function(name, file, model::Frame::kInterpreted));
}

uint64_t OutsideStacks::label(std::string_view text) {
  return capture::named_frame(writer_.function(text, "", 0), 0);
}

std::optional<uint64_t> OutsideStacks::frame_at(uint64_t address, ProcessStacks& process,
                                                Task task) {
  const AddressSpace::Code* code = process.space.find(address, files_, task);
  if (code == nullptr) return std::nullopt;
  return SampleWriter::frame_in_module(code->module.serial, address - code->module.bias);
}

// They are not on the native stack, so they are read a moment after it. If the thread has blocked
// or ended since, they would show where it waits, and its last ones are the better guess. After a
// pause they would show code that the user has asked us to leave out.
std::vector<PythonFrame> OutsideStacks::python_frames(const NativeStack& stack,
                                                      const ThreadState& state,
                                                      ProcessStacks& process,
                                                      ThreadStacks& thread) {
  if (python_ == StackSampling::Python::kOff || stack.python.address == 0) return {};
  process.python_code.expire_before(state.time, state.task.tid);
  thread.python_frames.expire_before(state.time, state.task.tid);
  if (process.python == nullptr || process.python->runtime().address != stack.python.address) {
    met_unknown_python_ |= !binary::PythonLayout::of(stack.python, process.python_code);
    process.python = std::make_unique<binary::PythonStack>(
        stack.python, static_cast<PythonNames&>(*this), process.python_code);
  }
  thread.needs_prompt_reading = true;

  binary::PythonStack::Thread place{thread.python_frames, thread.python_state, 0, 0};
  for (size_t index = 0; index < stack.frames.size(); ++index) {
    if (!stack.frames[index].in_python) continue;
    if (place.low == 0) place.low = stack.frames[index].stack_pointer;
    place.high = end_of(stack, index);
  }
  const bool has_recent =
      !thread.last_python.empty() && ++thread.last_python_age < kOldestPythonFrames;
  std::vector<PythonFrame> frames;
  if (!state.has_blocked_since || !has_recent) frames = read_whole(*process.python, place, thread);
  const bool has_paused =
      state.has_paused_by && state.has_paused_by(thread.python_frames.last_copy());
  if (has_paused || (frames.empty() && (has_recent || state.has_blocked_since))) {
    frames = thread.last_python;
  } else if (!state.has_blocked_since) {
    thread.last_python = frames;
    thread.last_python_age = 0;
  }
  // These were called after the native stack was read, so they did not call its native code. But
  // where the interpreter itself was running, leaving them out would favour their callers.
  if (!stack.frames.front().in_python) {
    std::erase_if(frames, [&](const PythonFrame& frame) { return frame.anchor < place.low; });
  }
  return frames;
}

JitNames& OutsideStacks::jit_names_of(ProcessStacks& process, Task task) {
  if (process.jit_names == nullptr) {
    process.jit_names = jit_names_.emplace_back(std::make_shared<JitNames>(task, writer_));
  }
  JitNames& names = *process.jit_names;
  if (!process.space.jit_dump().empty()) names.follow_dump(process.space.jit_dump());
  if (process.runtime != nullptr) names.set_problem(process.runtime->problem());
  return names;
}

void OutsideStacks::update_jit_names(bool is_last) {
  std::erase_if(jit_names_, [is_last](const std::shared_ptr<JitNames>& names) {
    const bool has_ended = is_last || names.use_count() == 1;
    has_ended ? names->finish() : names->refresh();
    return has_ended;
  });
}

// A virtual machine knows its frames best. Other generated code is named by the process's files.
uint64_t OutsideStacks::native_frame(const NativeStack& stack, size_t index,
                                     const ThreadState& state, ProcessStacks& process,
                                     binary::ProcessMemory& stack_memory) {
  const binary::NativeFrame& frame = stack.frames[index];
  if (!frame.is_described && process.runtime != nullptr) {
    if (const auto* known =
            process.runtime->function_of(stack, index, state.registers, stack_memory)) {
      return capture::named_frame(
          writer_.function(known->name, known->file, model::Frame::kGenerated), known->line);
    }
  }
  if (!frame.is_generated) {
    return SampleWriter::frame_in_module(frame.module_serial, frame.address - frame.module_bias);
  }
  return jit_names_of(process, state.task)
      .frame_at(frame.address, state.time, index == 0 && !frame.in_python);
}

Frames OutsideStacks::merge(const NativeStack& stack, std::span<const PythonFrame> python,
                            const ThreadState& state, ProcessStacks& process,
                            binary::ProcessMemory& stack_memory) {
  const bool hides_interpreter = !python.empty() && python_ == StackSampling::Python::kMerged;
  const bool is_complete = stack.complete && python.size() < binary::PythonStack::kMaxFrames;
  Frames frames;
  const auto add_python_below = [&](uint64_t address) {
    for (; !python.empty() && python[0].anchor <= address; python = python.subspan(1)) {
      frames.push_back(capture::named_frame(model::FrameId{python[0].function}, python[0].line));
    }
  };
  for (size_t index = 0; index < stack.frames.size(); ++index) {
    const binary::NativeFrame& frame = stack.frames[index];
    if (frame.in_python) add_python_below(end_of(stack, index) - 1);
    const bool is_hidden =
        (frame.in_python && hides_interpreter) || (frame.in_waveprof && index > 0 && !own_frames_);
    if (!is_hidden) frames.push_back(native_frame(stack, index, state, process, stack_memory));
  }
  add_python_below(UINT64_MAX);
  if (!is_complete) frames.push_back(label("[incomplete stack]"));
  return frames;
}

Frames OutsideStacks::read(const ThreadState& state, ProcessStacks& process, ThreadStacks& thread) {
  thread.needs_prompt_reading = false;
  View view(state, process, thread, files_);
  const NativeStack& stack = last_native_ = unwinder_.unwind(state.registers, view, view);
  if (process.jit_names != nullptr) process.jit_names->count_stack();
  return merge(stack, python_frames(stack, state, process, thread), state, process, view);
}

}  // namespace waveprof::launch
