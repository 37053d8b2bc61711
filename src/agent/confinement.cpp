// A program that installs a seccomp filter may be killed for any system call that it did not
// foresee. From then on the agent makes none of its own accord: not at a fork, an exec, the start
// of a thread or the exit. The launcher sees those from outside.
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "agent/lifecycle.h"
#include "agent/next_function.h"

namespace waveprof::agent {
namespace {

constinit std::atomic<bool> confined = false;
constinit std::atomic<bool> filtered = false;

using Syscall = long(long, ...);
constinit std::atomic<Syscall*> next_syscall = nullptr;

// Not on first use: an allocator may call syscall() as it starts, and looking up may allocate.
[[gnu::constructor(101)]] void find_next_syscall() {
  next_syscall = NextFunction<Syscall>("syscall").get();
}

long make_system_call(long number, const long (&values)[6]) {
  if (Syscall* next = next_syscall.load(std::memory_order_relaxed)) {
    return next(number, values[0], values[1], values[2], values[3], values[4], values[5]);
  }
  asm volatile("mov 24(%1), %%r10; mov 32(%1), %%r8; mov 40(%1), %%r9; syscall"
               : "+a"(number)
               : "b"(values), "D"(values[0]), "S"(values[1]), "d"(values[2])
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  constexpr long kLargestError = 4095;
  if (number >= 0 || number < -kLargestError) return number;
  errno = static_cast<int>(-number);
  return -1;
}

long watch_system_call(long number, const long (&values)[6]) {
  const auto option = static_cast<int>(values[0]);
  const bool sets_filter = (number == SYS_seccomp && option <= SECCOMP_SET_MODE_FILTER) ||
                           (number == SYS_prctl && option == PR_SET_SECCOMP);
  // The second comes before a filter, which may be installed behind libc's back.
  if (sets_filter || (number == SYS_prctl && option == PR_SET_NO_NEW_PRIVS)) confined = true;
  if (!sets_filter) return make_system_call(number, values);
  const long result = make_system_call(number, values);
  if (result >= 0) filtered = true;
  return result;
}

}  // namespace

bool is_confined() {
  return confined;
}

bool has_seccomp_filter() {
  return filtered;
}

}  // namespace waveprof::agent

// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions): it is libc's
extern "C" WAVEPROF_EXPORT int prctl(int option, ...) noexcept {
  va_list rest;
  va_start(rest, option);
  unsigned long values[4];
  for (unsigned long& value : values) value = va_arg(rest, unsigned long);
  va_end(rest);
  return syscall(SYS_prctl, option, values[0], values[1], values[2], values[3]);
}

// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions): it is libc's
extern "C" WAVEPROF_EXPORT long syscall(long number, ...) noexcept {
  va_list rest;
  va_start(rest, number);
  long values[6];
  for (long& value : values) value = va_arg(rest, long);
  va_end(rest);
  return waveprof::agent::watch_system_call(number, values);
}
