#pragma once

#include <cstddef>
#include <functional>

namespace waveprof {

// How many CPUs this process may run on.
size_t usable_cpus();

// Calls `work(i)` for each i below `count`, on all usable CPUs. The first exception is rethrown.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

}  // namespace waveprof
