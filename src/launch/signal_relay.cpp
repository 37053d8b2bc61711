#include "launch/signal_relay.h"

#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "base/error.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {
namespace {

std::vector<int> numbers_of(SignalRelay::Signals signals) {
  std::vector<int> numbers = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};
  if (signals == SignalRelay::Signals::kEnding) return numbers;
  numbers.insert(numbers.end(), {SIGTSTP, SIGTTIN, SIGTTOU, SIGABRT, SIGALRM, SIGVTALRM, SIGPROF,
                                 SIGWINCH, SIGURG, SIGIO, SIGPWR});
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) numbers.push_back(number);
  return numbers;
}

sigset_t set_of(const std::vector<int>& numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

pthread_t relay_thread;

// For threads that a vendor's library started earlier, and that would swallow the signal.
void pass_to_relay(int signal) {
  if (pthread_self() != relay_thread) pthread_kill(relay_thread, signal);
}

// With neither member set, it only ends the request before it.
struct Request {
  int signal = 0;            // answer whether it has come
  pid_t stopped_target = 0;  // wake the launcher when it runs again
};

void answer(int socket, int signal) {
  const sigset_t wanted = set_of({signal});
  // Senders that walk a list of processes may reach this one a moment later.
  const timespec patience{0, 10'000'000};
  const bool received = sigtimedwait(&wanted, nullptr, &patience) == signal;
  send(socket, &received, sizeof received, MSG_NOSIGNAL);
}

void wake_with_target(int socket, pid_t launcher, uint32_t target) {
  constexpr int kLookMilliseconds = 20;
  pollfd next_request{socket, POLLIN};
  while (poll(&next_request, 1, kLookMilliseconds) <= 0) {
    if (!is_stopped(target)) kill(launcher, SIGCONT);
  }
}

[[noreturn]] void be_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");
  const pid_t launcher = getppid();
  for (Request request; read(socket, &request, sizeof request) == sizeof request;) {
    if (request.signal != 0) answer(socket, request.signal);
    if (request.stopped_target != 0) wake_with_target(socket, launcher, request.stopped_target);
  }
  _exit(0);
}

bool ask(int socket, Request request) {
  return send(socket, &request, sizeof request, MSG_NOSIGNAL) > 0;
}

}  // namespace

SignalRelay::SignalRelay(Signals signals) {
  const std::vector<int> numbers = numbers_of(signals);
  const sigset_t relayed = set_of(numbers);
  sigprocmask(SIG_BLOCK, &relayed, &inherited_mask_);
  relay_thread = pthread_self();
  struct sigaction pass_on{};
  pass_on.sa_handler = pass_to_relay;
  pass_on.sa_flags = SA_RESTART;
  for (const int signal : numbers) sigaction(signal, &pass_on, &inherited_actions_[signal]);
  signals_ = signalfd(-1, &relayed, SFD_CLOEXEC | SFD_NONBLOCK);
  int sockets[2];
  if (signals_ < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
    fail_errno("watch", "for signals");
  }
  witness_ = fork();
  if (witness_ == 0) {
    close(sockets[0]);
    be_witness(sockets[1]);
  }
  close(sockets[1]);
  witness_socket_ = sockets[0];
}

SignalRelay::~SignalRelay() {
  if (witness_ > 0) {
    kill(witness_, SIGKILL);
    waitpid(witness_, nullptr, 0);
  }
  close(witness_socket_);
  while (take() != 0) continue;
  close(signals_);
  restore();
}

int SignalRelay::take() const {
  signalfd_siginfo signal{};
  return read(signals_, &signal, sizeof signal) == sizeof signal ? signal.ssi_signo : 0;
}

bool SignalRelay::reached_group(int signal) const {
  bool received = false;
  return ask(witness_socket_, {.signal = signal}) &&
         read(witness_socket_, &received, sizeof received) > 0 && received;
}

void SignalRelay::stop_beside(pid_t target, int signal) const {
  ask(witness_socket_, {.stopped_target = target});
  const struct sigaction by_default{};
  struct sigaction usual{};
  sigaction(signal, &by_default, &usual);
  const sigset_t stop = set_of({signal});
  raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  sigaction(signal, &usual, nullptr);
  ask(witness_socket_, {});
}

void SignalRelay::restore() const {
  for (const auto& [signal, action] : inherited_actions_) sigaction(signal, &action, nullptr);
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

}  // namespace waveprof::launch
