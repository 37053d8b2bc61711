// What the watchers of the host share during one run of the program.
#pragma once

#include <string>

#include "capture/raw/sample_writer.h"
#include "launch/capture_folder.h"
#include "launch/host/agent_reports.h"
#include "launch/host/process_history.h"

namespace waveprof::launch {

class StallWatcher;

struct HostRun {
  // Adds the variable that the agents need.
  HostRun(const Plan& plan, const CaptureFolder& folder, model::Time launched,
          Variables& variables);

  void add_watchers(Watchers& watchers);
  capture::SampleWriter::Place samples_part(uint32_t number) const;
  // The processes to begin with: `pid` and, after an attach, perhaps its descendants.
  std::vector<uint32_t> first_processes(uint32_t pid) const;

  const Plan& plan;
  const CaptureFolder& folder;
  StackSampling sampling;  // the launcher's share of the plan's
  model::Time launched;
  bool is_attached = false;  // the process ran before the recording began
  AgentReports reports;
  std::shared_ptr<StallWatcher> stalls;  // from add_watchers() on, if the plan asks for it
  // These are the sampler's until the watchers have finished.
  ProcessHistory history;
  bool has_sampled = false;
};

}  // namespace waveprof::launch
