#pragma once

#include <string>
#include <vector>

#include "analysis/diff/comparison.h"

namespace waveprof::metrics {
struct Study;
}
namespace waveprof::trace {
class Recording;
}

namespace waveprof::analysis {

struct MeasuredRun {
  std::string name;
  RunMeasures measures;
  bool complete = true;
  std::string failure;  // such as "exited with status 1"
};

// The recording is one run: a trace in any format, or a workload.
MeasuredRun measure_run(trace::Recording& recording);
// The same for one that has been read already.
MeasuredRun measure_run(const std::string& name, const Summary& summary);
MeasuredRun measure_run(const metrics::Study& study);

// A run that has nothing to compare is an Error.
Comparison compare_runs(const std::vector<MeasuredRun>& base,
                        const std::vector<MeasuredRun>& changed, DiffLimits limits);

}  // namespace waveprof::analysis
