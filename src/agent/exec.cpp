// Notes that the process is about to become another program. Usually that program's own part shows
// this; but one that is static, say, has none, and would be missed or pass for a crash.
#include <alloca.h>

#include <cstdarg>

#include "agent/agent.h"
#include "agent/child_environment.h"
#include "agent/lifecycle.h"
#include "agent/next_function.h"
#include "agent/notices.h"
#include "agent/part.h"

namespace waveprof::agent {
namespace {

using Words = char* const*;

constinit NextFunction<int(const char*, Words, Words)> next_execve("execve");
constinit NextFunction<int(const char*, Words, Words)> next_execvpe("execvpe");

// Looking them up is not safe after fork, which is where they are called.
[[gnu::constructor(101)]] void find_exec_functions() {
  next_execve.get();
  next_execvpe.get();
}

int call(auto& next, const char* program, Words arguments, Words environment) {
  using Kind = capture::Notice::Kind;
  const auto exec = [&](Words mended) { return next(program, arguments, mended); };
  const ChildEnvironment child(program, environment);
  if (is_confined()) return child.pass_to(exec);
  const pid_t pid = getpid();
  const bool had_voted = pid == own_pid() && withdraw_vote();
  part::mark_exec(true);
  notices::post(Kind::kRunsProgram, pid, 0, program);
  const int result = child.pass_to(exec);
  const KeptErrno kept;
  notices::post(Kind::kExecFailed, pid, 0);
  part::mark_exec(false);
  if (had_voted) cast_vote(collecting());
  return result;
}

// Gives `exec` the arguments of a call like execl's. `rest` is then past their null pointer.
int with_listed(const char* first, va_list& rest, const auto& exec) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (size_t index = 1; index < count; ++index) words[index] = va_arg(rest, char*);
  return exec(words);
}

}  // namespace
}  // namespace waveprof::agent

using namespace waveprof::agent;

extern "C" WAVEPROF_EXPORT int execve(const char* path, Words arguments,
                                      Words environment) noexcept {
  return call(next_execve, path, arguments, environment);
}

extern "C" WAVEPROF_EXPORT int execv(const char* path, Words arguments) noexcept {
  return call(next_execve, path, arguments, environ);
}

extern "C" WAVEPROF_EXPORT int execvp(const char* file, Words arguments) noexcept {
  return call(next_execvpe, file, arguments, environ);
}

extern "C" WAVEPROF_EXPORT int execvpe(const char* file, Words arguments,
                                       Words environment) noexcept {
  return call(next_execvpe, file, arguments, environment);
}

// NOLINTBEGIN(cert-dcl50-cpp,modernize-avoid-variadic-functions): they are libc's
extern "C" WAVEPROF_EXPORT int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(
      first, rest, [path](Words arguments) { return call(next_execve, path, arguments, environ); });
  va_end(rest);
  return result;
}

extern "C" WAVEPROF_EXPORT int execlp(const char* file, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [file](Words arguments) {
    return call(next_execvpe, file, arguments, environ);
  });
  va_end(rest);
  return result;
}

extern "C" WAVEPROF_EXPORT int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = with_listed(first, rest, [path, &rest](Words arguments) {
    return call(next_execve, path, arguments, va_arg(rest, Words));
  });
  va_end(rest);
  return result;
}
// NOLINTEND(cert-dcl50-cpp,modernize-avoid-variadic-functions)
