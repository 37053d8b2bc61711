// Notes that the process is about to become another program. Usually that program's own part shows
// this; but one that is static, say, has none, and would pass for a crash.
#include "agent/agent.h"
#include "agent/next_function.h"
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

int call(auto& exec, const char* program, Words arguments, Words environment) {
  part::mark_exec(true);
  const int result = exec(program, arguments, environment);
  part::mark_exec(false);
  return result;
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
