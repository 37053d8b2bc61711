#include "launch/job_control.h"

#include <unistd.h>

#include <cstdlib>

#include "launch/host/tasks.h"

namespace waveprof::launch {
namespace {

bool is_for_using_terminal(int signal) {
  return signal == SIGTTIN || signal == SIGTTOU;
}

}  // namespace

// Without us, a group that the leader of the job makes would be the job's own.
void JobControl::signal_job(int signal) const {
  const bool has_taken_job = getpgrp() == getpid() && getpgid(target_) == target_;
  kill(has_taken_job ? -target_ : target_, signal);
}

void JobControl::pass_on(int signal) {
  was_told_to_end_ |= signal == SIGINT || signal == SIGTERM;
  const bool reached_group = relay_.reached_group(signal);
  group_was_interrupted_ |= reached_group && signal == SIGINT;
  if (!reached_group) {
    kill(target_, signal);
  } else if (is_for_using_terminal(signal) && terminal_.is_with_target()) {
    terminal_.take_back();
  } else if (getpgid(target_) != getpgrp()) {
    signal_job(signal);
  }
}

void JobControl::follow(int stop_signal) {
  if (stop_signal == 0 || is_for_using_terminal(stop_signal)) {
    if (terminal_.follow_target() || stop_signal == 0) return;
  }
  // Ctrl-Z is for the rest of our pipeline too.
  if (stop_signal == SIGTSTP && terminal_.is_with_target()) kill(0, SIGTSTP);
  relay_.stop_beside(target_, stop_signal);
  if (!terminal_.follow_target() && is_stopped(target_)) signal_job(SIGCONT);
}

void JobControl::share_interruption() const {
  const bool may_be_under_shell = terminal_.exists() || getpgid(getppid()) == getpgrp();
  if (terminal_.is_with_target() || (group_was_interrupted_ && may_be_under_shell)) {
    std::atexit([] { raise(SIGINT); });
  }
}

}  // namespace waveprof::launch
