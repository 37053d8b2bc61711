// Call trees of a trace's regions and samples, one for each thread.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/call_graph/components.h"
#include "model/tally.h"
#include "model/trace.h"

namespace waveprof::analysis {

// Not only durations: a change in memory can be negative, and a percentage is a fraction.
using Values = model::Tally<double>;

struct CallGraphRow {
  std::string name;
  uint32_t depth = 0;
  Values values;     // one for each call
  double total = 0;  // their sum, in which recursion counts once; for a percentage, the overall one
  double self = 0;   // what the rows below do not account for
};

struct ThreadCalls {
  uint32_t number = 0;  // 0 is the main thread, and the others follow in order of creation
  uint32_t tid = 0;
  std::vector<CallGraphRow> rows;  // each is followed by those below it
};

struct ProcessCalls {
  uint32_t pid = 0;
  int rank = -1;
  std::vector<ThreadCalls> threads;
};

struct CallGraph {
  std::string name;
  std::string description;
  Component::Kind kind = Component::Kind::kTime;
  std::vector<ProcessCalls> processes;
};

struct CallGraphOptions {
  enum class Shape { kTree, kFlat, kTimeline };

  Shape shape = Shape::kTree;
  uint32_t max_depth = 65535;
  bool collapse_threads = false;
  bool collapse_processes = false;
};

// One call graph for each component, and for each of `counters`. The main thread's regions stand
// under a row for the whole program.
std::vector<CallGraph> region_call_graphs(const model::Trace& trace,
                                          const std::vector<const Component*>& components,
                                          const std::vector<std::string>& counters,
                                          const CallGraphOptions& options);

// sampling_cpu_clock, sampling_wall_clock, sampling_percent, and one for each other event.
std::vector<CallGraph> sample_call_graphs(const model::Trace& trace,
                                          const CallGraphOptions& options);

// `later` with the totals of `earlier` taken off. Rows are matched by their process's
// and thread's position, and by path; one that only `earlier` has is left out.
CallGraph difference(CallGraph later, const CallGraph& earlier);

}  // namespace waveprof::analysis
