#include "launch/stacks/spin_mark.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "model/waiting_libraries.h"

namespace waveprof::launch {
namespace {

using binary::NativeFrame;

constexpr uint64_t kSavedRegisterBytes = 56;  // with the return address
constexpr uint64_t kCallersBytes = 4 << 10;
// A wait's own loop changes the memory up to this far below the call into its library.
constexpr uint64_t kLoopBytes = 12 << 10;
constexpr uint64_t kDeepBytes = 20 << 10;
constexpr uint64_t kRedZoneBytes = 128;
constexpr uint64_t kLocalsBytes = 512;

void mix(uint64_t& hash, uint64_t value) {
  hash = (hash ^ hash >> 29 ^ value) * 0x9e3779b97f4a7c15;
}

void mix_memory(uint64_t& hash, binary::ProcessMemory& memory, uint64_t start, uint64_t bytes) {
  for (uint64_t at = start; at < start + bytes; at += sizeof(uint64_t)) mix(hash, memory.at(at));
}

// The frame that called the library in which the thread waits, if it does.
std::optional<size_t> caller_of_wait(std::span<const NativeFrame> frames,
                                     const capture::SampleWriter& modules) {
  std::vector<std::string_view> paths;
  for (const NativeFrame& frame : frames) {
    if (frame.in_python) break;
    paths.push_back(modules.module_path(frame.module_serial));
  }
  const size_t inside = model::frames_in_wait(paths);
  return inside > 0 && inside < frames.size() ? std::optional(inside) : std::nullopt;
}

bool is_in_nvidias_driver(std::span<const NativeFrame> frames,
                          const capture::SampleWriter& modules) {
  return std::ranges::any_of(frames, [&](const NativeFrame& frame) {
    return modules.module_path(frame.module_serial).find("/libcuda.") != std::string::npos;
  });
}

}  // namespace

// A launch takes only 7 kB of stack, in which it changes some twenty words. The driver's wait keeps
// close to the stack pointer, apart from a word with the time of day.
bool SpinMark::is_same_wait(const SpinMark& earlier) const {
  constexpr uint64_t kBytesOfDriversLoop = 1024;
  constexpr size_t kFewestChangesByWork = 6;
  if (callers != earlier.callers || traces != earlier.traces || copy_start != earlier.copy_start) {
    return false;
  }
  const uint64_t end = std::min(stack_pointer, earlier.stack_pointer) - kBytesOfDriversLoop;
  size_t changes = 0;
  for (size_t index = 0; index < copy.size(); ++index) {
    if (copy_start + index * sizeof(uint64_t) < end && copy[index] != earlier.copy[index])
      ++changes;
  }
  return changes < kFewestChangesByWork;
}

SpinMark spin_mark(const binary::NativeStack& stack, const binary::Registers& registers,
                   const capture::SampleWriter& modules, binary::ProcessMemory& memory) {
  const std::optional<size_t> caller = caller_of_wait(stack.frames, modules);
  SpinMark mark{.is_in_waiting_library = caller.has_value()};
  for (size_t index = caller.value_or(1); index < stack.frames.size(); ++index) {
    mix(mark.callers, stack.frames[index].address);
  }
  if (caller) {
    const uint64_t border = stack.frames[*caller].stack_pointer;
    mix_memory(mark.traces, memory, border - kSavedRegisterBytes, kCallersBytes);
    const uint64_t deepest = border - kLoopBytes - kDeepBytes;
    if (!is_in_nvidias_driver(stack.frames.first(*caller), modules)) {
      mix_memory(mark.traces, memory, deepest, kDeepBytes);
      return mark;
    }
    mark.stack_pointer = registers.sp();
    mark.copy_start = deepest;
    for (uint64_t at = deepest; at < border; at += sizeof at) mark.copy.push_back(memory.at(at));
    return mark;
  }
  // A loop of the program's own gets nowhere if it changes neither registers nor its frame.
  for (unsigned number = 0; number < binary::kRip; ++number) {
    mix(mark.traces, registers.get(number).value_or(0));
  }
  mix_memory(mark.traces, memory, registers.sp() - kRedZoneBytes, kLocalsBytes);
  return mark;
}

}  // namespace waveprof::launch
