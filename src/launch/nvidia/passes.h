// NVIDIA publishes no table of counter slots. CUPTI only says how many passes a given set takes.
#pragma once

#include <functional>
#include <vector>

#include "launch/gpu/vendor.h"

namespace waveprof::launch {

using PassCounter = std::function<size_t(const CounterSet&)>;

// Packs the groups into sets of one pass each. Counters that need several passes by themselves
// share one last set, which the collector reads by replaying kernels.
std::vector<CounterSet> pack_counters(std::vector<CounterSet> groups, const PassCounter& passes_of);

}  // namespace waveprof::launch
