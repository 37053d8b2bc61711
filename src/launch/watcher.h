#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/sink.h"

namespace waveprof::launch {

// What a watcher sees of the recording. Rows go to the launcher's own part of the capture.
class Observation {
 public:
  virtual model::Catalog& catalog() = 0;
  virtual model::Batcher& events() = 0;
  // The same process as the one that its agent records.
  virtual model::ProcessId process(uint32_t pid) = 0;

 protected:
  ~Observation() = default;
};

// Observes the target from the launcher, where it costs the target nothing.
class Watcher {
 public:
  virtual ~Watcher() = default;
  // The target exists. One that the launcher started has not called exec yet, and waits for this.
  virtual void start(Observation& observation, uint32_t pid) = 0;
  // Does the periodic work, and returns the nanoseconds until it is due again.
  virtual uint64_t poll(Observation& observation) = 0;
  // Descriptors that make poll() due when they are readable.
  virtual std::vector<int> descriptors() const { return {}; }
  virtual void finish(Observation& /*observation*/) {}
};

using Watchers = std::vector<std::shared_ptr<Watcher>>;

}  // namespace waveprof::launch
