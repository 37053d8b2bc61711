#pragma once

#include <poll.h>

#include <cstdint>
#include <span>

#include "launch/watcher.h"

namespace waveprof::launch {

// A way to follow the running threads of a process tree. It works on a thread of its own.
class Sampler {
 public:
  virtual ~Sampler() = default;

  // Does what is due and waits until more is, or until `stop` is readable. False after that.
  virtual bool work(int stop) = 0;
  // The last call on its own thread.
  virtual void wind_up() = 0;

  // These are called on the launcher's main thread; the first while work() goes on.
  virtual void hand_over(Observation& /*observation*/) {}
  virtual void finish(Observation& observation) = 0;
};

// Returns at `time`, or before if a descriptor is ready.
void wait_until(model::Time time, std::span<pollfd> descriptors);

}  // namespace waveprof::launch
