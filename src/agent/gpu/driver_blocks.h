// Follows the memory that a GPU's driver has given to the process, and writes its memory events.
// Any thread may call.
#pragma once

#include <optional>

#include "agent/agent.h"

namespace waveprof::agent {

struct DriverBlock {
  uint64_t bytes = 0;
  model::DeviceId device{};
  const void* owner = nullptr;  // a context whose end frees it, if any
  bool is_recorded = true;
  uint32_t references = 1;  // a handle's mappings count too
};

// These two note the callers as well.
void add_block(uint64_t address, const DriverBlock& block);
void record_failed_block(const DriverBlock& wanted, std::optional<uint64_t> free_bytes);

// Addresses that are not known are passed over.
void free_block(uint64_t address);
void free_blocks_of(const void* owner);

// A mapped block stays until it has been both freed and unmapped.
void map_block(uint64_t address, uint64_t mapped_at);
void unmap_blocks(uint64_t start, uint64_t bytes);

// For when frees will no longer be seen.
void forget_blocks();

}  // namespace waveprof::agent
