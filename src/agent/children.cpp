// Only a parent learns how its child ended, and knows whether it asked for that. These wrappers
// pass both on to the launcher, and tell it of the programs that posix_spawn starts.
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>

#include "agent/child_environment.h"
#include "agent/lifecycle.h"
#include "agent/next_function.h"
#include "agent/notices.h"

namespace waveprof::agent {
namespace {

using Kind = capture::Notice::Kind;
using Words = char* const*;
using Spawn = NextFunction<int(pid_t*, const char*, const posix_spawn_file_actions_t*,
                               const posix_spawnattr_t*, Words, Words)>;

constinit NextFunction<pid_t(pid_t, int*, int, rusage*)> next_wait4("wait4");
constinit NextFunction<pid_t(pid_t, int*, int)> next_waitpid("waitpid");
constinit NextFunction<int(idtype_t, id_t, siginfo_t*, int)> next_waitid("waitid");
constinit NextFunction<int(pid_t, int)> next_kill("kill");
constinit Spawn next_spawn("posix_spawn");
constinit Spawn next_spawnp("posix_spawnp");

// Looking them up is not safe in a signal handler, where the first four are often called.
[[gnu::constructor(101)]] void find_process_functions() {
  next_wait4.get();
  next_waitpid.get();
  next_waitid.get();
  next_kill.get();
}

void report_end(pid_t child, int status) {
  notices::post(Kind::kReaped, child, static_cast<uint64_t>(own_pid()) << 32 | status);
}

pid_t wait_and_report(int* status, const auto& wait) {
  int own_status = 0;
  if (status == nullptr) status = &own_status;
  const pid_t child = wait(status);
  if (child > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status))) report_end(child, *status);
  return child;
}

int spawn_and_report(Spawn& spawn, pid_t* child, const char* program, Words environment,
                     auto... rest) {
  pid_t own_child = 0;
  if (child == nullptr) child = &own_child;
  const model::Time before = notices::board() != nullptr ? nanoseconds() : 0;
  const int error = ChildEnvironment(program, environment).pass_to([&](Words mended) {
    return spawn(child, program, rest..., mended);
  });
  if (error == 0) notices::post(Kind::kRunsProgram, *child, before, program);
  return error;
}

}  // namespace
}  // namespace waveprof::agent

using namespace waveprof::agent;

extern "C" {

WAVEPROF_EXPORT pid_t waitpid(pid_t pid, int* status, int options) {
  return wait_and_report(status, [&](int* into) { return next_waitpid(pid, into, options); });
}

WAVEPROF_EXPORT pid_t wait(int* status) {
  return waitpid(-1, status, 0);
}

WAVEPROF_EXPORT pid_t wait4(pid_t pid, int* status, int options, rusage* usage) noexcept {
  return wait_and_report(status, [&](int* into) { return next_wait4(pid, into, options, usage); });
}

WAVEPROF_EXPORT pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return wait4(-1, status, options, usage);
}

WAVEPROF_EXPORT int waitid(idtype_t type, id_t id, siginfo_t* info, int options) {
  const int result = next_waitid(type, id, info, options);
  if (result != 0 || info == nullptr || info->si_pid == 0) return result;
  const bool was_killed = info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED;
  if (was_killed || info->si_code == CLD_EXITED) {
    report_end(info->si_pid,
               was_killed ? W_EXITCODE(0, info->si_status) : W_EXITCODE(info->si_status, 0));
  }
  return result;
}

// A process group is taken for its leader.
WAVEPROF_EXPORT int kill(pid_t pid, int number) noexcept {
  if (number != 0) notices::post(Kind::kSignalSent, pid < 0 ? -int64_t{pid} : pid, own_pid());
  return next_kill(pid, number);
}

WAVEPROF_EXPORT int killpg(pid_t group, int number) noexcept {
  if (group >= 0) return kill(-group, number);
  errno = EINVAL;
  return -1;
}

WAVEPROF_EXPORT int posix_spawn(pid_t* child, const char* path,
                                const posix_spawn_file_actions_t* actions,
                                const posix_spawnattr_t* attributes, Words arguments,
                                Words environment) {
  return spawn_and_report(next_spawn, child, path, environment, actions, attributes, arguments);
}

WAVEPROF_EXPORT int posix_spawnp(pid_t* child, const char* file,
                                 const posix_spawn_file_actions_t* actions,
                                 const posix_spawnattr_t* attributes, Words arguments,
                                 Words environment) {
  return spawn_and_report(next_spawnp, child, file, environment, actions, attributes, arguments);
}
}
