// What a borrowed thread runs. All of it ends by taking the thread back to where it was, so the
// process lives on whenever we are killed. Normally we take over at a system call on the way.
#pragma once

#include <sys/user.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace waveprof::launch {

// What a thread was doing.
struct ThreadHome {
  user_regs_struct registers;
  uint64_t blocked_signals;
};

inline constexpr size_t kSyscallBytes = 2;
// For the two pieces of code together.
inline constexpr size_t kHomingCodeBytes = 256;

// Makes the system call that the registers ask for, and goes home. It needs no stack.
std::string code_for_system_call(const ThreadHome& home, uint64_t address);

// For a function to return to. It calls getpid with the result as its argument, which ends at
// `kResultShownAt`, and then restores the signal frame on the stack.
inline constexpr std::string_view kCodeAfterFunction{
    "\x48\x89\xc7"    // mov %rax, %rdi
    "\xb8\x27\0\0\0"  // mov $SYS_getpid, %eax
    "\x0f\x05"        // syscall
    "\xb8\x0f\0\0\0"  // mov $SYS_rt_sigreturn, %eax
    "\x0f\x05",       // syscall
    17};
inline constexpr size_t kResultShownAt = 10;

struct SignalFrame {
  uint64_t address;  // the stack pointer with which to enter the function
  std::string bytes;
};

// A frame below `stack` that leads home. `vectors` is the thread's XSAVE or FXSAVE area.
SignalFrame make_signal_frame(const ThreadHome& home, std::string_view vectors, uint64_t stack,
                              uint64_t return_address);

// Whether the thread was waiting in a system call that the kernel will make again.
bool will_restart_call(const user_regs_struct& registers);

}  // namespace waveprof::launch
