#pragma once

#include <memory>

#include "launch/host/host_run.h"

namespace waveprof::launch {

// Samples running threads by perf events or, where those are denied, by stopping them.
std::shared_ptr<Watcher> make_sampler_thread(HostRun& run);

}  // namespace waveprof::launch
