#pragma once

#include <string>
#include <vector>

#include "base/pattern.h"
#include "base/periods.h"
#include "model/ids.h"

namespace waveprof::trace {

// The kinds of row, and of detail, that a selection leaves out.
struct Omissions {
  // Calls of one domain, by name.
  struct Calls {
    model::Domain domain;
    std::vector<Pattern> matching;
    std::vector<Pattern> not_matching;  // unless this is empty, whatever matches none of these
  };

  std::vector<model::Domain> domains;
  std::vector<Calls> calls;
  bool kernels = false;
  bool copies = false;
  bool allocations = false;
  bool timer_samples = false;  // on CPU time or wall time
  bool event_samples = false;  // on a CPU counter

  // Of the series that the launcher reads.
  bool host_series = false;
  bool gpu_series = false;
  std::vector<std::string> kept_series;  // exceptions, by name

  // Spans and GPU work that begin outside these.
  std::vector<Period> periods;
  bool periods_follow_cpu_time = false;  // each process's own, as its series gives it
  // Spans that began while the program had turned their thread's tracing off.
  bool stopped_threads = false;

  bool inlined_frames = false;
  bool arguments = false;
};

}  // namespace waveprof::trace
