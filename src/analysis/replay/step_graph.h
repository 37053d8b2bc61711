// What the host and the GPU did in some steps, as durations and dependencies: all that a replay
// needs. Times that were only waiting are left out, since the replay finds those anew.
#pragma once

#include <vector>

#include "analysis/replay/window.h"

namespace waveprof::analysis {

struct IndexRange {
  uint32_t first = 0;
  uint32_t end = 0;

  bool empty() const { return first == end; }
};

// A call of the GPU's runtime, and the host's work before it. Times are in nanoseconds.
struct CallNode {
  double before = 0;  // since the last call of its chain returned
  double entry = 0;   // until it hands over its work, or begins to wait
  double exit = 0;    // from then, or from the end of what it waits for, until it returns
  double longest_launching = 0;  // no more of `before` is part of launching
  // Of `before` and of `entry`, what the profiler added.
  double own_before = 0;
  double own_entry = 0;

  Interval gap;  // when `before` was
  model::ThreadId thread{};
  model::StringId name{};
  CallKind kind{};
  uint32_t chain = 0;  // calls that follow each other: of one thread, or of all that take turns
  LabelId label{};     // of the work that it launches, or else of the next that is launched
  IndexRange work;
  IndexRange awaited;  // of the edges
  bool awaits_all = false;

  bool waits() const { return awaits_all || !awaited.empty(); }
};

// A kernel or a copy. The branches of a graph also begin and end in one that takes no time.
struct WorkNode {
  double duration = 0;
  double latency = 0;  // from being handed over until it can start
  double gap = 0;      // from the end of what it waits for until it can start
  double own_gap = 0;

  LabelId label{};
  uint32_t queue = 0;
  IndexRange awaited;  // of the edges, beside the last work of its queue
  bool is_real = true;
  bool is_in_graph = false;
};

// How well the profiler's cost is known.
enum class OwnCost : uint8_t {
  kUnknown,
  kUsual,  // a profiler of operators recorded it, and what those cost is known
  kMeasured,
};

struct StepGraph {
  uint64_t steps = 0;  // 0 for a whole run
  double recorded_ns = 0;
  // Whether the host goes on into the next step while the GPU is still busy with this one.
  bool repeats = false;
  OwnCost own_cost{};

  // Each depends only on those before it.
  std::vector<CallNode> calls;
  std::vector<WorkNode> work;
  std::vector<uint32_t> edges;  // places in `work`
  uint32_t chains = 0;
  uint32_t queues = 0;
};

StepGraph make_step_graph(const WorkLog& log, const ReplayWindow& window);

}  // namespace waveprof::analysis
