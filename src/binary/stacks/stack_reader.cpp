#include "binary/stacks/stack_reader.h"

#include "capture/raw_layout.h"

namespace waveprof::binary {
namespace {

// Where the native frame at `index` ends on the stack.
uint64_t end_of(const NativeStack& stack, size_t index) {
  const bool is_last = index + 1 == stack.frames.size();
  return is_last ? stack.frames[index].stack_pointer : stack.frames[index + 1].stack_pointer;
}

}  // namespace

std::span<const PythonFrame> StackReader::python_frames(const NativeStack& stack) {
  if (!options_.python_frames || stack.python.address == 0) return {};
  uint64_t low = 0;
  uint64_t high = 0;
  for (size_t index = 0; index < stack.frames.size(); ++index) {
    if (!stack.frames[index].in_python) continue;
    if (low == 0) low = stack.frames[index].stack_pointer;
    high = end_of(stack, index);
  }
  return python_.read(stack.python, low, high);
}

std::span<const uint64_t> StackReader::read(const Registers& registers, CodeTranslator translator) {
  const NativeStack stack = unwinder_.unwind(registers, translator);
  std::span<const PythonFrame> python = python_frames(stack);
  const bool hide_interpreter = !python.empty() && !options_.interpreter_frames;
  const bool complete = stack.complete && python.size() < PythonStack::kMaxFrames;

  size_t count = 0;
  const auto add_python_below = [&](uint64_t address) {
    for (; !python.empty() && python[0].anchor <= address; python = python.subspan(1)) {
      frames_[count++] = capture::named_frame(model::FrameId{python[0].function}, python[0].line);
    }
  };
  for (size_t index = 0; index < stack.frames.size(); ++index) {
    const NativeFrame& frame = stack.frames[index];
    if (frame.in_python) add_python_below(end_of(stack, index) - 1);
    const bool hidden = (frame.in_python && hide_interpreter) ||
                        (frame.in_waveprof && index > 0 && !options_.own_frames);
    if (!hidden) frames_[count++] = frame.address;
  }
  add_python_below(UINT64_MAX);
  if (!complete) {
    frames_[count++] =
        capture::named_frame(model::FrameId{dictionary_.label("[incomplete stack]")}, 0);
  }
  return {frames_.data(), count};
}

}  // namespace waveprof::binary
