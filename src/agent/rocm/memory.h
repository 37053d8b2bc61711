// Allocations, scratch memory, and pages that the driver moves.
#pragma once

#include <cstdint>

namespace waveprof::rocm {

// Returns whether any of it was asked for.
bool set_up_memory();

// Around hipMalloc, on its thread. HIP refuses the largest requests without asking the driver.
void begin_hip_allocation();
void end_hip_allocation(uint64_t bytes);

void note_managed_allocation();

}  // namespace waveprof::rocm
