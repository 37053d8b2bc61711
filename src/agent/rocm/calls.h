// The calls of HIP and of ROCm's other libraries, and what they say of the work that they issue.
#pragma once

#include "agent/rocm/sdk_types.h"
#include "model/ids.h"

namespace waveprof::rocm {

// With `has_work`, HIP's calls are followed for their streams and graphs even if they are not
// shown.
void set_up_calls(bool has_work);

// What the issuing thread knows, and GPU work does not.
struct Issuer {
  model::StreamId stream;
  bool launches_graph;
};

// Call it on that thread. With no shown call around it, work gets a span of its own here, to find
// its ranges by.
Issuer note_issue(const sdk::CallbackRecord& work);

}  // namespace waveprof::rocm
