#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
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

// Collection is on for `length_ns` (0: to the end) after each `delay_ns`, `repeats` times (0: for
// ever). Periods follow each other, from the launch.
struct Period {
  uint64_t delay_ns = 0;
  uint64_t length_ns = 0;
  uint64_t repeats = 1;
};

// One run of a program under the agent.
struct Plan {
  std::vector<std::string> command;
  std::string folder;
  std::string staging;  // record under this node-local folder, and move the parts over at the end
  bool overwrite = false;  // replace a capture that another run left in `folder`
  bool append = false;     // add to it, as the later passes of one collection do
  uint32_t pass = 0;

  // What to collect.
  bool ranges = true;
  bool kernels = true;
  bool copies = true;
  bool allocations = true;
  bool runtime_api = true;  // CUDA runtime or HIP
  bool driver_api = false;  // CUDA driver or HSA
  double sample_hz = 1000;  // 0 turns stack sampling off
  bool off_cpu = true;

  // When to collect.
  bool selected_regions = false;
  bool count_region_references = false;
  std::vector<Period> periods;
  uint64_t ring_bytes = 0;  // keep only about this much of each process's newest records

  // For other collectors: variables for the target (the agent's start with WAVEPROF_), libraries
  // to preload after the agent, and observers.
  std::map<std::string, std::string> environment;
  std::vector<std::string> preload;
  std::vector<std::shared_ptr<Watcher>> watchers;
};

}  // namespace waveprof::launch
