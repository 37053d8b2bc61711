// A program that installs a seccomp filter may be killed for any system call that it did not
// foresee. From then on the agent makes none of its own accord: not at a fork, an exec, the start
// of a thread or the exit. The launcher sees those from outside.
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

#include "agent/lifecycle.h"

namespace waveprof::agent {
namespace {

constinit std::atomic<bool> confined = false;

}  // namespace

bool is_confined() {
  return confined;
}

}  // namespace waveprof::agent

// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions): it is libc's
extern "C" WAVEPROF_EXPORT int prctl(int option, ...) noexcept {
  va_list rest;
  va_start(rest, option);
  unsigned long values[4];
  for (unsigned long& value : values) value = va_arg(rest, unsigned long);
  va_end(rest);
  // The second comes before the seccomp() call, for which libc has no function to replace.
  if (option == PR_SET_SECCOMP || option == PR_SET_NO_NEW_PRIVS) waveprof::agent::confined = true;
  return syscall(SYS_prctl, option, values[0], values[1], values[2], values[3]);
}
