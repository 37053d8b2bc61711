#pragma once

#include <vector>

#include "formats/workload/pass.h"
#include "formats/workload/workload.h"

namespace waveprof::trace {

// Reads the passes of a workload's folder, in whichever layout it has. A pass that `profile` kept
// the capture of is read from that. One that cannot be read is left out, and noted in `workload`.
std::vector<formats::Pass> read_folder_passes(formats::Workload& workload,
                                              const formats::CounterMatcher& matcher);

}  // namespace waveprof::trace
