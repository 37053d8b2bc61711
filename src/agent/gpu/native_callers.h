#pragma once

#include <cstdint>
#include <span>

namespace waveprof::agent {

// The calling thread's frames from the innermost, as a capture stores them, in the start of `room`.
// Their modules are defined in the capture. It takes some tens of microseconds.
std::span<const uint64_t> find_native_callers(std::span<uint64_t> room);

}  // namespace waveprof::agent
