// Holds what the launcher saw of the processes against what their agents wrote, so that the capture
// lists every process, knows how and when each ended, and names each program that had no agent.
#pragma once

#include <optional>

#include "launch/host/host_run.h"

namespace waveprof::launch {

// The process that the launcher started itself.
struct StartedProcess {
  uint32_t pid;
  model::Time start;
  model::Time end;
  std::optional<Outcome> outcome;  // none if it goes on
  uint64_t peak_bytes = 0;
};

// Call it when the watchers have finished. It marks the ended processes' raw parts.
void account_for_processes(HostRun& run, const std::optional<StartedProcess>& started,
                           Observation& observation);

}  // namespace waveprof::launch
