// Looks at text 64 bytes at a time, giving a bit for each byte.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace waveprof::formats {

inline constexpr size_t kChunkBytes = 64;

inline uint64_t bytes_equal_to(const char* chunk, char wanted) {
  uint64_t mask = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (size_t i = 0; i < kChunkBytes; i += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(chunk + i));
    const uint32_t equal = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)));
    mask |= uint64_t{equal} << i;
  }
#else
  for (size_t i = 0; i < kChunkBytes; ++i) mask |= uint64_t{chunk[i] == wanted} << i;
#endif
  return mask;
}

// The bytes between `quotes`. `carry` is all ones while a quote is open from one chunk to the next.
inline uint64_t between_quotes(uint64_t quotes, uint64_t& carry) {
  uint64_t mask = quotes;
#pragma GCC unroll 6
  for (int shift = 1; shift < 64; shift *= 2) mask ^= mask << shift;
  mask ^= carry;
  carry = 0 - (mask >> 63);
  return mask;
}

inline uint64_t quoted_bytes(const char* chunk, uint64_t& carry) {
  return between_quotes(bytes_equal_to(chunk, '"'), carry);
}

}  // namespace waveprof::formats
