// Names the kernel that does not finish, at no cost to a launch. CUPTI begins a kernel's record at
// its launch, in a buffer of ours, and keeps that buffer until all its work has finished. A forced
// flush would show the record, but lose its times if the kernel is only slow. So a buffer that is
// kept for long is read where it lies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace waveprof::cuda {

void note_lent_buffer(std::span<const uint8_t> buffer);
// Returns how many of its first records have been written out already.
size_t note_returned_buffer(const uint8_t* buffer);

// After a flush. Writes a Standstill for the oldest unfinished kernel of each stream that has
// stopped, and the finished records that would be lost with it if the process were killed.
void look_into_held_buffers();

}  // namespace waveprof::cuda
