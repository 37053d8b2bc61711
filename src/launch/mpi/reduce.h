#pragma once

#include "analysis/summary/summary.h"
#include "launch/mpi/world.h"

namespace waveprof::launch {

// Merges every rank's summary along a tree. Rank 0 gets the whole.
analysis::Summary reduce(const MpiWorld& world, analysis::Summary own);

}  // namespace waveprof::launch
