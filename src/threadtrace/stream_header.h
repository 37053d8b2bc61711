#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"

namespace waveprof::threadtrace {

// A stream from a chip whose tokens are not decoded here.
class UnsupportedChip : public Error {
 public:
  using Error::Error;
};

// The first eight bytes of a stream: written by the profiler on gfx9, and by the chip later on.
struct StreamHeader {
  static constexpr size_t kSize = 8;

  uint64_t word = 0;
  int generation = 0;  // 9 to 12
  uint8_t target_cu = 0;
  uint8_t simd_mask = 0;
  uint32_t lds_granule = 512;
  // Double-precision instructions take this many cycles, and the slow ones `slow_factor` as many.
  uint16_t double_cycles = 1;
  uint16_t slow_factor = 1;
  bool hides_barrier_wait = false;
};

// Throws an Error that says what the bytes are instead.
StreamHeader read_header(std::string_view stream);

constexpr uint64_t bits(uint64_t word, unsigned first, unsigned count) {
  return word >> first & ((uint64_t{1} << count) - 1);
}

}  // namespace waveprof::threadtrace
