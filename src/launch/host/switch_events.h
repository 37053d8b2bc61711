// The kernel's records of when threads leave and get a CPU. They come from perf events that new
// threads and children inherit, through one ring for each CPU, and need no privilege.
#pragma once

#include <cstdint>
#include <vector>

#include "launch/host/tasks.h"
#include "model/ids.h"

namespace waveprof::launch {

struct SwitchEvent {
  enum class Kind : uint8_t { kRuns, kBlocks, kPreempted, kEnds, kLost };

  model::Time time;
  Task task;
  Kind kind;
};

class SwitchEvents {
 public:
  SwitchEvents() = default;
  SwitchEvents(const SwitchEvents&) = delete;
  SwitchEvents& operator=(const SwitchEvents&) = delete;
  ~SwitchEvents();

  // Returns 0, or an errno value.
  int follow(uint32_t tid);
  // Appends what has arrived, in no order, and returns how many records the kernel dropped.
  uint64_t drain(std::vector<SwitchEvent>& events);
  // Readable when a ring is filling up.
  std::vector<int> descriptors() const;

 private:
  struct Ring {
    int descriptor = -1;
    void* memory = nullptr;
    size_t bytes = 0;
    bool hung_up = false;  // the threads of `descriptor` are gone, so it is always ready
  };

  static bool map(Ring& ring, int descriptor);

  std::vector<Ring> rings_;  // by CPU
  std::vector<int> all_descriptors_;
};

}  // namespace waveprof::launch
