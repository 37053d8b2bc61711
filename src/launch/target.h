#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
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
  // Passes signals on until it ends. `idle` must return when the relay has one.
  Outcome wait(const SignalRelay& relay, const std::function<void()>& idle) const;

 private:
  std::optional<Outcome> outcome() const;  // nothing while it runs

  std::string program_;
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace waveprof::launch
