// Packs counters into passes for chips whose limit is a number of slots in each hardware block.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "launch/gpu/vendor.h"

namespace waveprof::launch {

using Slots = std::map<std::string, int>;  // by block; a block that is not here has no limit

// Uses the fewest passes that the fullest block allows. Within that, it keeps as many groups as it
// can in one pass, since a ratio of counters from two runs is only as steady as the program is.
//
// X, X_sum and X[] (every channel) take one slot between them, and X[] stands in for X_sum.
// X_ACCUM takes X's slot and the pass's one accumulator. The result depends only on the arguments.
std::vector<CounterSet> plan_passes(const std::vector<CounterSet>& groups, const Slots& slots);

}  // namespace waveprof::launch
