#pragma once

#include <memory>
#include <vector>

#include "binary/stacks/stack_reader.h"
#include "launch/host/collection_log.h"

namespace waveprof::launch {

struct WallSampling {
  uint64_t period_ns = 0;
  uint64_t delay_ns = 0;
  uint64_t duration_ns = 0;
  std::vector<uint32_t> threads;
  binary::StackOptions stacks;
};

// Adds "wall" samples for the time that threads are blocked or wait for a CPU. The agent adds
// those for the time that they run. No thread is signalled, so no call is interrupted.
std::shared_ptr<Watcher> make_wall_sampler(WallSampling sampling,
                                           std::shared_ptr<CollectionLog> collection);

}  // namespace waveprof::launch
