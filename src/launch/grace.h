// Some children end only because the program has, as Python's resource tracker does. They get a
// moment to do so, and then their parts can be finished with the others.
#pragma once

#include <cstdint>
#include <vector>

namespace waveprof::launch {

// Returns when each process has ended, or has shown that it stays.
void give_grace(const std::vector<uint32_t>& pids);

}  // namespace waveprof::launch
