// An observer slows every operator of PyTorch's even if it returns at once. So in a process that is
// only visited, ours are switched off between the stretches that are traced.
#pragma once

#include <cstdint>

namespace waveprof::agent {

// PyTorch's handles for them.
struct Observers {
  uint64_t of_operators;
  uint64_t of_backward_nodes;
  uint64_t of_blocks;  // stays on while the process is monitored, since blocks mark its steps
};

void observe_only_while_collecting(void* library, Observers observers);

}  // namespace waveprof::agent
