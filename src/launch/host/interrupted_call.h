// A ptrace stop cuts short the system call that a thread is in. The kernel restarts most of them;
// this mends the others, so that the program cannot tell.
#pragma once

#include <sys/uio.h>
#include <sys/user.h>

#include <deque>
#include <optional>

#include "launch/host/tasks.h"

namespace waveprof::launch {

// If the call has failed with EINTR, has it made again unless a signal handler runs first.
// Returns whether the registers changed.
bool restart_failed_call(user_regs_struct& registers);

// What remains of a blocking transfer that would have gone on to its end.
class RestOfTransfer {
 public:
  static std::optional<RestOfTransfer> of(Task task, const user_regs_struct& registers);

  // The registers with which the thread makes the next call.
  user_regs_struct next_call() const;
  // Takes that call's result, and returns whether another is needed.
  bool advance(int64_t result);
  // The registers with which the thread returns from its own call.
  const user_regs_struct& at_return() const { return at_return_; }

 private:
  void skip(uint64_t bytes);

  user_regs_struct at_return_{};
  uint64_t call_ = 0;
  uint64_t flags_ = 0;
  std::deque<iovec> pieces_;
};

}  // namespace waveprof::launch
