#include "launch/terminal.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

namespace waveprof::launch {

Terminal::Terminal(pid_t target)
    : target_(target),
      descriptor_(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)),
      may_follow_(exists() && getpgrp() == getpid()) {}

Terminal::~Terminal() {
  if (is_with_target()) tcsetpgrp(descriptor_, getpgrp());
  if (exists()) close(descriptor_);
}

bool Terminal::is_with_target() const {
  return exists() && tcgetpgrp(descriptor_) == target_;
}

bool Terminal::follow_target() const {
  if (!may_follow_ || getpgid(target_) != target_ || tcgetpgrp(descriptor_) != getpgrp()) {
    return false;
  }
  if (tcsetpgrp(descriptor_, target_) != 0) return false;
  killpg(target_, SIGCONT);  // some may have been stopped for using it already
  return true;
}

void Terminal::take_back() {
  may_follow_ = false;
  tcsetpgrp(descriptor_, getpgrp());
  kill(0, SIGCONT);
}

}  // namespace waveprof::launch
