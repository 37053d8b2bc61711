#pragma once

#include <vector>

#include "base/spill_vector.h"
#include "trace/names.h"
#include "trace/select/selection.h"

namespace waveprof::trace {

// What a first reading of a source tells about it.
struct Survey {
  struct Launch {
    ProcessId process;
    ThreadId thread;
    uint64_t correlation;
    Time time;
  };

  // Ids are those of `catalog`, which then serves the second reading. Ranges and launches are kept
  // only if the selection needs them.
  Survey(Source& source, Catalog& catalog, const Selection& selection);

  // The call that launched GPU work, or else the range that has its correlation id.
  const Launch* launch_of(ProcessId process, uint64_t correlation) const;

  Time first = UINT64_MAX;
  Time last = 0;
  SpillVector<Span> ranges;  // and marks
  SpillVector<Launch> launches;
  std::vector<StringId> scope_names;  // of the ranges that the input itself gives for GPU work
};

}  // namespace waveprof::trace
