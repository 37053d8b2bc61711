#pragma once

#include <cstdint>

namespace waveprof::trace {

// Places in a store, from 1; 0 is "none". GPU work is numbered through its kernels, then its
// copies.
enum class SpanId : uint32_t {};
enum class WorkId : uint32_t {};

}  // namespace waveprof::trace
