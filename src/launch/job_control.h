// Whoever started the launcher sees it in place of the program. So the launcher stops when the
// program does, and the program gets the signals and the terminal that are meant for the job.
#pragma once

#include "launch/signal_relay.h"
#include "launch/terminal.h"

namespace waveprof::launch {

class JobControl {
 public:
  JobControl(pid_t target, const SignalRelay& relay)
      : target_(target), relay_(relay), terminal_(target) {}

  // A signal that the launcher got.
  void pass_on(int signal);
  bool was_told_to_end() const { return was_told_to_end_; }

  // Call it whenever the target may have changed. `stop_signal` is 0 while it runs.
  void follow(int stop_signal);
  // Whether some changes come without a signal.
  bool needs_looking_after() const { return terminal_.may_follow(); }

  // For a target that SIGINT has ended. If that was Ctrl-C, the launcher will end by it too when
  // its work is done: a shell takes any exit status to mean that its loop should go on.
  void share_interruption() const;

 private:
  void signal_job(int signal) const;

  pid_t target_;
  const SignalRelay& relay_;
  Terminal terminal_;
  bool was_told_to_end_ = false;
  bool group_was_interrupted_ = false;
};

}  // namespace waveprof::launch
