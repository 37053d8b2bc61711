#include "binary/stacks/python_stack.h"

#include <functional>

#include "binary/stacks/python_code.h"

namespace waveprof::binary {
namespace {

// Lists can change, or be garbage, while they are followed.
constexpr int kMaxLinks = 8192;
constexpr int kMaxNamelessFrames = 8;
constexpr uint64_t kMaxNewerStackBytes = 256 << 10;
constexpr uint64_t kReferenceTags = 3;

}  // namespace

// Calls `visit(frame, anchor)` until it returns false. Either may be 0: an anchor comes with or
// after the last of its frames.
template <class Visit>
void PythonStack::walk(ProcessMemory& memory, uint64_t state, Visit visit) {
  const uint32_t version = runtime_.minor_version;
  uint64_t c_frame = version <= 12 ? memory.at(state + layout_->thread.c_frame) : 0;
  uint64_t frame =
      memory.at((version == 11 || version == 12 ? c_frame : state) + layout_->thread.frame);
  for (int links = 0; frame != 0 && links < kMaxLinks; ++links) {
    const auto mark = memory.at<uint8_t>(frame + layout_->frame.entry_mark);
    if (version >= 12) {
      if (!(mark >= PythonLayout::kOwnedByNativeStack ? visit(0, frame) : visit(frame, 0))) return;
    } else {
      const bool is_entry = version == 10 || mark != 0;
      if (!visit(frame, is_entry ? c_frame : 0)) return;
      if (is_entry) c_frame = memory.at(c_frame + layout_->thread.previous_c_frame);
    }
    frame = memory.at(frame + layout_->frame.previous);
  }
}

// The thread may have entered or left the interpreter since its native stack was read, so any of
// its anchors will do. Those of calls that it has made since are passed over.
uint64_t PythonStack::anchor_of(const Thread& thread, ProcessMemory& memory, uint64_t state) {
  uint64_t found = 0;
  walk(memory, state, [&](uint64_t /*frame*/, uint64_t anchor) {
    found = anchor;
    return anchor == 0 || thread.low - anchor - 1 < kMaxNewerStackBytes;
  });
  return found;
}

// An anchor moves, but stays on its thread's stack. So one of the two nearest is the thread's own.
uint64_t PythonStack::recall_state(const Thread& thread) {
  auto seen = state_at_anchor_.lower_bound(thread.low);
  if (seen != state_at_anchor_.begin()) --seen;
  for (int tried = 0; tried < 2 && seen != state_at_anchor_.end(); ++tried, ++seen) {
    if (thread.holds(anchor_of(thread, code_, seen->second))) return seen->second;
  }
  return 0;
}

uint64_t PythonStack::search_state(const Thread& thread) {
  if (state_at_anchor_.size() > kMaxLinks) state_at_anchor_.clear();
  const auto& lists = layout_->lists;
  int links = 0;
  for (uint64_t interpreter = code_.at(runtime_.address + lists.first_interpreter);
       interpreter != 0 && ++links < kMaxLinks;
       interpreter = code_.at(interpreter + lists.next_interpreter)) {
    for (uint64_t state = code_.at(interpreter + lists.first_thread);
         state != 0 && ++links < kMaxLinks; state = code_.at(state + lists.next_thread)) {
      const uint64_t anchor = anchor_of(thread, code_, state);
      if (anchor != 0) state_at_anchor_[anchor] = state;
      if (thread.holds(anchor)) return state;
    }
  }
  return 0;
}

uint64_t PythonStack::find_state(const Thread& thread) {
  if (thread.state != 0 && thread.holds(anchor_of(thread, thread.frames, thread.state))) {
    return thread.state;
  }
  uint64_t state = recall_state(thread);
  if (state == 0) state = search_state(thread);
  if (state != 0) thread.state = state;
  return state;
}

uint64_t PythonStack::instruction_offset(ProcessMemory& frames, uint64_t frame, uint64_t code) {
  const uint64_t field = frame + layout_->frame.instruction;
  if (runtime_.minor_version == 10) return frames.at<uint32_t>(field) * uint64_t{2};
  uint64_t first = code + layout_->code.instructions;
  if (layout_->copies.list_in_code != 0) {
    const uint64_t entries = code_.at(code + layout_->copies.list_in_code) + sizeof(uint64_t);
    const auto copy = frames.at<uint32_t>(frame + layout_->copies.index_in_frame);
    first = code_.at(entries + copy * sizeof(uint64_t));
  }
  return frames.at(field) - first;
}

const PythonStack::KnownCode* PythonStack::describe(ProcessMemory& frames, uint64_t frame) {
  const uint32_t version = runtime_.minor_version;
  const uint64_t code = frames.at(frame + layout_->frame.code) & ~kReferenceTags;
  const uint64_t name_object = code_.at(code + layout_->code.name);
  const uint64_t file_object = code_.at(code + layout_->code.file);
  const std::string_view name = read_python_text(code_, *layout_, version, name_object, name_);
  // The interpreter's own helper code uses one string for both.
  if (name.empty() || name_object == file_object) return nullptr;

  const uint64_t first_line = code_.at<uint32_t>(code + layout_->code.first_line);
  const uint64_t identity =
      std::hash<std::string_view>()(name) ^ code ^ file_object << 16 ^ first_line << 48;
  const uint64_t offset = instruction_offset(frames, frame, code);
  KnownCode& known = known_code_[(identity ^ identity >> 8) % known_code_.size()];
  if (known.identity != identity) {
    const std::string_view file = read_python_text(code_, *layout_, version, file_object, file_);
    if (file.empty()) return nullptr;
    known = {identity, ~offset, 0, names_.python_function(name, file)};
  }
  if (known.offset != offset) known.line = python_line(code_, *layout_, version, code, offset);
  known.offset = offset;
  return &known;
}

std::vector<PythonFrame> PythonStack::read(const Thread& thread) {
  const uint64_t state = layout_ ? find_state(thread) : 0;
  if (state == 0) return {};

  std::vector<PythonFrame> frames;
  size_t anchored = 0;
  int nameless = 0;
  walk(thread.frames, state, [&](uint64_t frame, uint64_t anchor) {
    ++nameless;
    if (const KnownCode* code = frame == 0 ? nullptr : describe(thread.frames, frame)) {
      nameless = 0;
      frames.push_back({UINT64_MAX, code->function, code->line});
    }
    while (anchor != 0 && anchored < frames.size()) frames[anchored++].anchor = anchor;
    // A thread that is just entering the interpreter has a stale link, which can form a cycle.
    return frames.size() < kMaxFrames && nameless < kMaxNamelessFrames;
  });
  return frames;
}

}  // namespace waveprof::binary
