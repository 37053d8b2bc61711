#pragma once

#include <memory>

#include "launch/host/collection_log.h"

namespace waveprof::launch {

// Turns the context switches of the target and its descendants into OffCpu rows.
std::shared_ptr<Watcher> make_off_cpu_watcher(std::shared_ptr<CollectionLog> collection);

}  // namespace waveprof::launch
