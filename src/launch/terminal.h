// A shell makes the command that it starts the leader of a process group, and gives that group the
// terminal. A program that then makes its own group, as `timeout` does, changes nothing. Under us
// it would land in the background, so the terminal goes with it.
#pragma once

#include <sys/types.h>

namespace waveprof::launch {

// SIGTTOU must be blocked while this lives.
class Terminal {
 public:
  explicit Terminal(pid_t target);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  bool exists() const { return descriptor_ >= 0; }
  // Whether follow_target() is worth calling, since nothing reports a change of group.
  bool may_follow() const { return may_follow_; }
  bool is_with_target() const;

  // Returns whether the terminal went to the target's group just now.
  bool follow_target() const;
  // For another command of our pipeline, such as a pager, that was stopped for using it.
  void take_back();

 private:
  pid_t target_;
  int descriptor_;
  bool may_follow_;
};

}  // namespace waveprof::launch
