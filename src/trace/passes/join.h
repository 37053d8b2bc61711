// Makes one table of dispatches out of several runs of a program.
#pragma once

#include <string>
#include <vector>

#include "formats/workload/workload.h"
#include "trace/passes/matcher.h"

namespace waveprof::trace {

struct Join {
  Dispatches dispatches;
  size_t fullest_pass = 0;                      // which gave the ids and the order
  std::vector<DispatchMatcher::Places> places;  // for each pass
  std::vector<std::string> notes;               // what did not match
};

// A dispatch that some passes lack is kept without their counters, and noted. Of a counter that
// several passes have, the first wide or the last long pass counts, as in rocprof-compute. A
// duration is the mean over wide passes, and the median over long ones.
Join join_passes(std::vector<Pass> passes, bool by_shape = true);

// Before a join that must lose nothing: a counter X that would give way to another pass's is named
// X@PASS.
void name_repeats_apart(std::vector<Pass>& passes);

// With iteration multiplexing, each dispatch has the counters of one pass only. This lends it the
// others from the dispatches around it. `planned_passes` may be 0 if it is not known.
void fill_multiplexed(Pass& pass, size_t planned_passes, Workload& workload);

}  // namespace waveprof::trace
