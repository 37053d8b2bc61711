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

// The entry point of NVIDIA's driver keeps the number of the call, and waits several frames deeper.
// Other libraries may loop right in theirs.
uint64_t lowest_steady_address(std::span<const NativeFrame> frames, size_t caller,
                               const capture::SampleWriter& modules) {
  const uint64_t border = frames[caller].stack_pointer;
  for (size_t index = caller; index-- > 1;) {
    if (modules.module_path(frames[index].module_serial).find("/libcuda.") != std::string::npos) {
      return std::clamp(frames[index].stack_pointer, border - kLoopBytes, border);
    }
  }
  return border - kSavedRegisterBytes;
}

}  // namespace

SpinMark spin_mark(const binary::NativeStack& stack, const binary::Registers& registers,
                   const capture::SampleWriter& modules, binary::ProcessMemory& memory) {
  const std::optional<size_t> caller = caller_of_wait(stack.frames, modules);
  SpinMark mark{.is_in_waiting_library = caller.has_value()};
  for (size_t index = caller.value_or(1); index < stack.frames.size(); ++index) {
    mix(mark.callers, stack.frames[index].address);
  }
  if (caller) {
    const uint64_t border = stack.frames[*caller].stack_pointer;
    const uint64_t lowest = lowest_steady_address(stack.frames, *caller, modules);
    mix_memory(mark.traces, memory, lowest, border - lowest + kCallersBytes);
    mix_memory(mark.traces, memory, border - kLoopBytes - kDeepBytes, kDeepBytes);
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
