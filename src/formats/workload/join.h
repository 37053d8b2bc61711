// Makes one table of dispatches out of several runs of a program.
#pragma once

#include <string>
#include <vector>

#include "formats/workload/pass.h"
#include "formats/workload/workload.h"

namespace waveprof::formats {

// The n-th dispatch of a kernel and grid size in one pass is its n-th in every other. A dispatch
// that some passes lack is kept without their counters, and noted. Of a counter that several
// passes have, the first wide or the last long pass counts, as in rocprof-compute.
void join_passes(std::vector<Pass> passes, Workload& workload);

// With iteration multiplexing, each dispatch has the counters of one pass only. This lends it the
// others from the dispatches around it. `planned_passes` may be 0 if it is not known.
void fill_multiplexed(Pass& pass, size_t planned_passes, Workload& workload);

}  // namespace waveprof::formats
