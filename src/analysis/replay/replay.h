// Runs a step's calls and work again with a change applied, each as soon as it can.
#pragma once

#include "analysis/replay/change.h"
#include "analysis/replay/step_graph.h"

namespace waveprof::analysis {

// What a stretch of the critical path is spent on.
enum class PathKind : uint8_t {
  kKernels,
  kCommunication,
  kCopies,
  kGaps,  // on the GPU, before work that was launched
  kLaunching,
  kCalls,  // that launch nothing
  kHostWork,
};
// The name of the critical path's row for kLaunching.
inline constexpr std::string_view kHostsLaunches = "the host's launches";
inline constexpr size_t kPathKinds = 7;

struct PathStretch {
  PathKind kind{};
  LabelId label{};
  model::StringId call{};
  double ns = 0;
};

struct Scenario {
  const Change* change = nullptr;
  Outlook outlook = &Estimate::likely;
  double own_cost = 1;  // how many times the profiler's estimated cost is taken out
};

struct Replayed {
  double ns = 0;  // of all the graph's steps
  // What decides that time, if it was asked for. The stretches add up to it.
  std::vector<PathStretch> path;
};

Replayed replay(const StepGraph& graph, const Labels& labels, const Scenario& scenario,
                bool with_path = false);

}  // namespace waveprof::analysis
