#include "agent/probes/own_work.h"

#include <utility>

namespace waveprof::agent::probes {
namespace {

// Without libc, whose functions the program may have replaced by ones that have probes.
void system_call(long number, const void* first, const void* second, const void* third = nullptr) {
  register long mask_bytes asm("r10") = sizeof(uint64_t);
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third), "r"(mask_bytes)
               : "rcx", "r11", "memory");
}

void set_signal_mask(const uint64_t* mask, uint64_t* previous) {
  system_call(SYS_rt_sigprocmask, reinterpret_cast<const void*>(SIG_SETMASK), mask, previous);
}

}  // namespace

WAVEPROF_THREAD_LOCAL bool in_own_work = false;

OwnWork::OwnWork() {
  const uint64_t all = ~uint64_t{0};
  set_signal_mask(&all, &blocked_before_);
  was_inside_ = std::exchange(in_own_work, true);
}

OwnWork::~OwnWork() {
  in_own_work = was_inside_;
  set_signal_mask(&blocked_before_, nullptr);
}

bool called_by_agent() {
  constexpr uint64_t kGlibcSignals = uint64_t{3} << 31;
  uint64_t blocked = 0;
  set_signal_mask(nullptr, &blocked);
  return (blocked & kGlibcSignals) == kGlibcSignals;
}

stack_t signal_stack() {
  stack_t stack{};
  system_call(SYS_sigaltstack, nullptr, &stack);
  return stack;
}

}  // namespace waveprof::agent::probes
