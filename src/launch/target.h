#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "launch/recording.h"
#include "launch/signal_relay.h"

namespace waveprof::launch {

bool is_running(uint32_t pid);

// The recorded program. It is forked first and runs later, so that watchers can prepare.
class Target {
 public:
  Target(const std::vector<std::string>& command, const Variables& variables,
         const SignalRelay& relay);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target();

  pid_t pid() const { return pid_; }
  // Lets it call exec; throws if that fails.
  void release();
  // Passes signals on until it ends, and stops whenever it does. `idle` must return when the relay
  // has a signal, and after `limit_ns` at the latest. `on_signal` hears of each one first.
  Outcome wait(
      const SignalRelay& relay, const std::function<void(uint64_t limit_ns)>& idle,
      const std::function<void(int)>& on_signal = [](int) {});
  // After wait(): the most that it, or one of the children that it waited for, had resident.
  uint64_t peak_bytes() const { return peak_bytes_; }

 private:
  std::string program_;
  pid_t pid_ = -1;
  int socket_ = -1;
  uint64_t peak_bytes_ = 0;
};

}  // namespace waveprof::launch
