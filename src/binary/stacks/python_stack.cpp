#include "binary/stacks/python_stack.h"

#include <functional>

#include "binary/stacks/python_code.h"

namespace waveprof::binary {
namespace {

// Lists can change, or be garbage, while they are followed.
constexpr int kMaxLinks = 8192;
constexpr int kMaxNamelessFrames = 8;
constexpr uint8_t kOwnedByNativeStack = 3;
constexpr uint64_t kReferenceTags = 3;

}  // namespace

// Calls `visit(frame, anchor)` until it returns false. Either may be 0: an anchor comes with or
// after the last of its frames.
template <class Visit>
void PythonStack::walk(uint64_t thread, Visit visit) {
  const uint32_t version = runtime_.minor_version;
  uint64_t c_frame = version <= 12 ? memory_.at(thread + layout_->thread.c_frame) : 0;
  uint64_t frame =
      memory_.at((version == 11 || version == 12 ? c_frame : thread) + layout_->thread.frame);
  for (int links = 0; frame != 0 && links < kMaxLinks; ++links) {
    const auto mark = memory_.at<uint8_t>(frame + layout_->frame.entry_mark);
    if (version >= 12) {
      if (!(mark >= kOwnedByNativeStack ? visit(0, frame) : visit(frame, 0))) return;
    } else {
      const bool is_entry = version == 10 || mark != 0;
      if (!visit(frame, is_entry ? c_frame : 0)) return;
      if (is_entry) c_frame = memory_.at(c_frame + layout_->thread.previous_c_frame);
    }
    frame = memory_.at(frame + layout_->frame.previous);
  }
}

bool PythonStack::runs_within(uint64_t thread, uint64_t low, uint64_t high) {
  uint64_t innermost = 0;
  if (runtime_.minor_version <= 12) {
    innermost = memory_.at(thread + layout_->thread.c_frame);
  } else {
    walk(thread, [&](uint64_t /*frame*/, uint64_t anchor) { return (innermost = anchor) == 0; });
  }
  return low <= innermost && innermost < high;
}

uint64_t PythonStack::find_thread(uint64_t low, uint64_t high) {
  if (runs_within(last_thread_, low, high)) return last_thread_;
  const auto& lists = layout_->lists;
  int links = 0;
  for (uint64_t interpreter = memory_.at(runtime_.address + lists.first_interpreter);
       interpreter != 0 && ++links < kMaxLinks;
       interpreter = memory_.at(interpreter + lists.next_interpreter)) {
    for (uint64_t thread = memory_.at(interpreter + lists.first_thread);
         thread != 0 && ++links < kMaxLinks; thread = memory_.at(thread + lists.next_thread)) {
      if (runs_within(thread, low, high)) return last_thread_ = thread;
    }
  }
  return 0;
}

uint64_t PythonStack::instruction_offset(uint64_t frame, uint64_t code) {
  const uint64_t field = frame + layout_->frame.instruction;
  if (runtime_.minor_version == 10) return memory_.at<uint32_t>(field) * uint64_t{2};
  uint64_t first = code + layout_->code.instructions;
  if (layout_->copies.list_in_code != 0) {
    const uint64_t entries = memory_.at(code + layout_->copies.list_in_code) + sizeof(uint64_t);
    const auto copy = memory_.at<uint32_t>(frame + layout_->copies.index_in_frame);
    first = memory_.at(entries + copy * sizeof(uint64_t));
  }
  return memory_.at(field) - first;
}

const PythonStack::KnownCode* PythonStack::describe(uint64_t frame) {
  const uint32_t version = runtime_.minor_version;
  const uint64_t code = memory_.at(frame + layout_->frame.code) & ~kReferenceTags;
  const uint64_t name_object = memory_.at(code + layout_->code.name);
  const uint64_t file_object = memory_.at(code + layout_->code.file);
  const std::string_view name = read_python_text(memory_, *layout_, version, name_object, name_);
  // The interpreter's own helper code uses one string for both.
  if (name.empty() || name_object == file_object) return nullptr;

  const uint64_t first_line = memory_.at<uint32_t>(code + layout_->code.first_line);
  const uint64_t identity =
      std::hash<std::string_view>()(name) ^ code ^ file_object << 16 ^ first_line << 48;
  const uint64_t offset = instruction_offset(frame, code);
  KnownCode& known = known_code_[(identity ^ identity >> 8) % known_code_.size()];
  if (known.identity != identity) {
    const std::string_view file = read_python_text(memory_, *layout_, version, file_object, file_);
    if (file.empty()) return nullptr;
    known = {identity, ~offset, 0, dictionary_.python_function(name, file)};
  }
  if (known.offset != offset) known.line = python_line(memory_, *layout_, version, code, offset);
  known.offset = offset;
  return &known;
}

std::span<const PythonFrame> PythonStack::read(const PythonRuntime& runtime, uint64_t low,
                                               uint64_t high) {
  if (runtime.address != runtime_.address) layout_ = PythonLayout::of(runtime, memory_);
  runtime_ = runtime;
  const uint64_t thread = layout_ ? find_thread(low, high) : 0;
  if (thread == 0) return {};

  size_t count = 0;
  size_t anchored = 0;
  int nameless = 0;
  walk(thread, [&](uint64_t frame, uint64_t anchor) {
    ++nameless;
    if (const KnownCode* code = frame == 0 ? nullptr : describe(frame)) {
      nameless = 0;
      frames_[count++] = {UINT64_MAX, code->function, code->line};
    }
    while (anchor != 0 && anchored < count) frames_[anchored++].anchor = anchor;
    // A thread that is just entering the interpreter has a stale link, which can form a cycle.
    return count < kMaxFrames && nameless < kMaxNamelessFrames;
  });
  return {frames_.data(), count};
}

}  // namespace waveprof::binary
