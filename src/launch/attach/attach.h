// Records a process that is already running, and leaves it running.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "launch/recording.h"

namespace waveprof::launch {

// What a collector does to a process from outside, in this order. The last two steps are also
// taken for each child that the process has forked since.
class Attachment {
 public:
  virtual ~Attachment() = default;
  // If none does, only attached() is called.
  virtual bool needs_agent(uint32_t /*pid*/) const { return true; }
  virtual void libraries_loaded(uint32_t /*pid*/) {}
  virtual void attached(uint32_t /*pid*/) {}
  virtual void detaching(uint32_t /*pid*/) {}
  virtual void detached(uint32_t /*pid*/) {}
};

// Records `plan.attach`. The agent is loaded into it only for probes or a GPU, and stays, idle.
// It returns in a child of the calling process; see front_process.h.
Outcome record_process(const Plan& plan);

// The path of the program that a process runs.
std::string program_of(uint32_t pid);

}  // namespace waveprof::launch
