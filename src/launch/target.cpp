#include "launch/target.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "launch/job_control.h"

namespace waveprof::launch {
namespace {

// Returns only on failure, with errno set.
void execute(std::vector<std::string>& command) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  execvp(words[0], words.data());
}

[[noreturn]] void run_when_released(std::vector<std::string> command, const Variables& variables,
                                    int socket) {
  char go = 0;
  if (read(socket, &go, 1) != 1) _exit(1);
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  execute(command);
  const int error = errno;
  send(socket, &error, sizeof error, MSG_NOSIGNAL);
  _exit(1);
}

}  // namespace

void become(std::vector<std::string> command) {
  std::fflush(nullptr);
  execute(command);
  fail_errno("run", command[0]);
}

bool is_running(uint32_t pid) {
  try {
    const std::string status = read_file(fmt::format("/proc/{}/stat", pid));
    const bool is_zombie = status.substr(status.rfind(')')).starts_with(") Z");
    // A main thread that has ended looks like a zombie while the other threads go on.
    return !is_zombie || list_folder(fmt::format("/proc/{}/task", pid)).size() > 1;
  } catch (const Error&) {
    return kill(pid, 0) == 0;
  }
}

Target::Target(const std::vector<std::string>& command, const Variables& variables,
               const SignalRelay& relay)
    : program_(command[0]) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    fail_errno("start", program_);
  pid_ = fork();
  if (pid_ < 0) fail_errno("start", program_);
  if (pid_ == 0) {
    close(sockets[0]);
    relay.restore();
    run_when_released(command, variables, sockets[1]);
  }
  close(sockets[1]);
  socket_ = sockets[0];
}

Target::~Target() {
  if (socket_ < 0) return;
  close(socket_);
  waitpid(pid_, nullptr, 0);
}

void Target::release() {
  send(socket_, "!", 1, MSG_NOSIGNAL);
  int error = 0;
  if (read(socket_, &error, sizeof error) == sizeof error) {
    fail("cannot run {}: {}", program_, std::strerror(error));
  }
  close(std::exchange(socket_, -1));
}

Outcome Target::wait(const SignalRelay& relay, const std::function<void(uint64_t)>& idle,
                     const std::function<void(int)>& on_signal) {
  constexpr uint64_t kLookAtGroupNs = 10'000'000;
  constexpr uint64_t kLookAtStateNs = 1'000'000'000;
  JobControl job(pid_, relay);
  for (;;) {
    idle(job.needs_looking_after() ? kLookAtGroupNs : kLookAtStateNs);
    while (const int signal = relay.take()) {
      if (signal == SIGCHLD) continue;
      on_signal(signal);
      job.pass_on(signal);
    }
    // A stop by ptrace is reported here too, and must be left for the sampler's thread.
    siginfo_t event{};
    if (waitid(P_PID, pid_, &event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0) {
      fail_errno("wait for", program_);
    }
    if (event.si_pid != 0 && event.si_code != CLD_TRAPPED && event.si_code != CLD_STOPPED) {
      const int signal = event.si_code == CLD_EXITED ? 0 : event.si_status;
      if (signal == SIGINT) job.share_interruption();
      rusage usage{};
      wait4(pid_, nullptr, 0, &usage);
      peak_bytes_ = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
      return {signal != 0 ? 128 + signal : event.si_status, signal, job.was_told_to_end()};
    }
    job.follow(event.si_code == CLD_STOPPED ? event.si_status : 0);
  }
}

}  // namespace waveprof::launch
