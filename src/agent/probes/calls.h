// Records the calls and loops that probes report.
#pragma once

#include "binary/patch/image.h"

namespace waveprof::agent::probes {

// Before the first probe is switched on, in each recording. The options hold for the process.
void begin_calls(const binary::patch::RuntimeOptions& options);

// While one exists, this thread's probes record nothing, since the calls that it makes are ours.
// Signals wait, so that the calls of their handlers are not missed.
class OwnWork {
 public:
  OwnWork();
  ~OwnWork();

 private:
  uint64_t blocked_before_ = 0;
  bool was_inside_;
};

}  // namespace waveprof::agent::probes
