#pragma once

#include <memory>

#include "launch/host/host_run.h"

namespace waveprof::launch {

// Adds "wall" samples for the time that threads are blocked or wait for a CPU. The sampler's thread
// adds those for the time that they run. No thread is woken, so no call is interrupted.
std::shared_ptr<Watcher> make_wall_sampler(HostRun& run);

}  // namespace waveprof::launch
