#include "launch/attach/front_process.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "launch/signal_relay.h"

namespace waveprof::launch {
namespace {

constexpr int kStopSignal = SIGUSR1;

// Nothing more is to be read after a negative result.
int read_key() {
  // Reading the terminal from the background would stop us.
  if (isatty(STDIN_FILENO) != 0 && tcgetpgrp(STDIN_FILENO) != getpgrp()) return -1;
  unsigned char key = 0;
  return read(STDIN_FILENO, &key, 1) == 1 ? key : -1;
}

int wait_for(pid_t child, bool stops_on_enter) {
  const SignalRelay relay;
  pollfd inputs[] = {{relay.descriptor(), POLLIN}, {stops_on_enter ? STDIN_FILENO : -1, POLLIN}};
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (poll(inputs, std::size(inputs), -1) <= 0) continue;
    while (const int signal = relay.take()) {
      if (signal != SIGCHLD) kill(child, signal);
    }
    if (inputs[1].revents == 0) continue;
    const int key = read_key();
    if (key == '\n') kill(child, kStopSignal);
    if (key == '\n' || key < 0) inputs[1].fd = -1;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

void continue_behind_front_process(bool stops_on_enter) {
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, kStopSignal);
  sigprocmask(SIG_BLOCK, &stop, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the child's status is thrown away
  std::fflush(nullptr);
  const pid_t front = getpid();
  const pid_t child = fork();
  if (child < 0) fail_errno("start", "a process");
  if (child > 0) _exit(wait_for(child, stops_on_enter));
  setsid();
  prctl(PR_SET_PDEATHSIG, kStopSignal);
  if (getppid() != front) _exit(1);
}

}  // namespace waveprof::launch
