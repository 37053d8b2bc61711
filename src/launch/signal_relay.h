#pragma once

#include <csignal>
#include <map>

namespace waveprof::launch {

// Keeps the launcher alive through the signals that end a program, and sees to it that the target
// gets each of them once. One sent to the whole process group (Ctrl-C, `timeout`) has reached the
// target already; one sent to the launcher alone has not. Since a signal does not say which it
// was, an idle process in the group, the witness, is asked whether it got one too.
// There is one relay at a time.
class SignalRelay {
 public:
  enum class Signals {
    kEnding,  // those by which people end a program
    kAll,     // also those of job control, and all others that a program may expect
  };

  explicit SignalRelay(Signals signals = Signals::kEnding);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  // Readable when a signal waits, SIGCHLD included.
  int descriptor() const { return signals_; }
  // The next waiting signal, or 0.
  int take() const;
  bool reached_group(int signal) const;
  // Stops the launcher by `signal`, until it is continued or the stopped `target` is.
  void stop_beside(pid_t target, int signal) const;
  // In the forked target: back to what the launcher inherited.
  void restore() const;

 private:
  sigset_t inherited_mask_{};
  std::map<int, struct sigaction> inherited_actions_;
  int signals_ = -1;
  int witness_socket_ = -1;
  pid_t witness_ = -1;
};

// Threads that start meanwhile, such as a vendor library's, inherit a mask of all signals.
// Otherwise they would take those that the relay waits for.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace waveprof::launch
