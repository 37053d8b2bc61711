#include "launch/signal_relay.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iterator>

#include "base/error.h"

namespace waveprof::launch {
namespace {

constexpr int kRelayed[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};

pthread_t relay_thread;
struct sigaction inherited_actions[std::size(kRelayed)];

// Runs only on threads that a vendor's library started earlier, and that would swallow the signal.
void pass_to_relay(int signal) {
  pthread_kill(relay_thread, signal);
}

[[noreturn]] void be_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");
  for (int signal = 0; read(socket, &signal, sizeof signal) == sizeof signal;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    // Senders that walk a list of processes may reach this one a moment later.
    const timespec patience{0, 10'000'000};
    const bool received = sigtimedwait(&wanted, nullptr, &patience) == signal;
    send(socket, &received, sizeof received, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalRelay::SignalRelay() {
  sigset_t relayed;
  sigemptyset(&relayed);
  for (const int signal : kRelayed) sigaddset(&relayed, signal);
  sigprocmask(SIG_BLOCK, &relayed, &inherited_mask_);
  relay_thread = pthread_self();
  struct sigaction pass_on{};
  pass_on.sa_handler = pass_to_relay;
  pass_on.sa_flags = SA_RESTART;
  for (size_t i = 0; i < std::size(kRelayed); ++i)
    sigaction(kRelayed[i], &pass_on, &inherited_actions[i]);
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
  return send(witness_socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
         read(witness_socket_, &received, sizeof received) > 0 && received;
}

void SignalRelay::restore() const {
  for (size_t i = 0; i < std::size(kRelayed); ++i)
    sigaction(kRelayed[i], &inherited_actions[i], nullptr);
  sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
}

}  // namespace waveprof::launch
