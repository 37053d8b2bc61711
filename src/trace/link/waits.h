// Works out what GPU work and synchronizing calls waited for.
#pragma once

#include "trace/link/launches.h"
#include "trace/links.h"

namespace waveprof::trace {

// Sets `previous` in the links of the work, which have their launches. The store may hold a part of
// a trace, and then `catalog` is the whole's.
SpillVector<Dependency> link_waits(const Catalog& catalog, const Store& store, Launches& launches,
                                   std::span<WorkLinks> work);

}  // namespace waveprof::trace
