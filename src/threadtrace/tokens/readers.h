// The two token formats. Positions count nibbles, because RDNA's tokens start at any of them.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "threadtrace/shader_engine.h"

namespace waveprof::threadtrace {

inline constexpr uint64_t kNibblesPerByte = 2;
// Progress is reported after each stretch of this many bytes.
inline constexpr uint64_t kStretch = 8 << 20;
// Clocks stop here, so that no stream can make sums of times overflow.
inline constexpr int64_t kLatestTime = int64_t{1} << 60;

struct TokenRange {
  std::string_view bytes;
  uint64_t begin = 0;
  uint64_t end = 0;  // the last token starts before this
};

// These return the position after the last whole token.
uint64_t read_cdna_tokens(const TokenRange& range, ShaderEngine& engine);
uint64_t read_rdna_tokens(const TokenRange& range, ShaderEngine& engine);

inline uint64_t read_tokens(const TokenRange& range, ShaderEngine& engine) {
  return engine.header().generation == 9 ? read_cdna_tokens(range, engine)
                                         : read_rdna_tokens(range, engine);
}

// The chip writes 32 bytes at a time.
inline bool is_whole_writes(uint64_t stream_size, const StreamHeader& header) {
  return stream_size % 32 == (header.generation == 9 ? StreamHeader::kSize : 0);
}

// Eight bytes from `offset`, with zeros for those past the end.
inline uint64_t word_at(std::string_view bytes, uint64_t offset) {
  uint64_t word = 0;
  if (offset + sizeof word <= bytes.size()) [[likely]] {
    std::memcpy(&word, bytes.data() + offset, sizeof word);
  } else if (offset < bytes.size()) {
    std::memcpy(&word, bytes.data() + offset, bytes.size() - offset);
  }
  return word;
}

// Zeros are padding in both formats. This passes over those at `offset`, logs them if there are
// more than padding explains, and returns where they end.
uint64_t skip_zeros(const TokenRange& range, uint64_t offset, ShaderEngine& engine);

}  // namespace waveprof::threadtrace
