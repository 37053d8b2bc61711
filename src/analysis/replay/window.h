// Chooses the part of a trace that is replayed, and links its calls and work.
#pragma once

#include <memory>
#include <string>

#include "analysis/steps/work_log.h"
#include "trace/links.h"

namespace waveprof::analysis {

// Some steady steps of one process, or all that it did on its GPUs.
struct ReplayWindow {
  const WorkLane* lane = nullptr;  // the one that sets the pace
  uint64_t steps = 0;
  uint64_t recorded_ns = 0;
  double step_ns = 0;  // the time of a step that these stand for
  Interval on_host;

  // Only the calls in it, in order of time, and what they launched. Its catalog is not used.
  trace::Store store;
  // By trace::WorkId.
  std::vector<const GpuWork*> work;
  std::vector<trace::WorkLinks> links;
  SpillVector<trace::Dependency> dependencies;

  std::string why_empty;
};

std::unique_ptr<ReplayWindow> choose_window(const WorkLog& log,
                                            std::span<const WorkLane* const> lanes);

}  // namespace waveprof::analysis
