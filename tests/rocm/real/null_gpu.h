// A MADE-UP GPU that runs nothing. It takes packets from queues in order, keeps to their barriers,
// and completes their signals with the times. Kernels and copies take a while, and have no effect.
#pragma once

#include <cstdint>

namespace null_gpu {

// Its clock is the host's.
uint64_t now();

struct Ring {
  uint64_t address;
  uint64_t bytes;
  uint64_t write_index_address;
  uint64_t read_index_address;
};

uint32_t add_queue(const Ring& ring);
void remove_queue(uint32_t id);

// The interrupt that follows a completed signal. The driver defines it.
void interrupt(uint32_t event);

}  // namespace null_gpu
