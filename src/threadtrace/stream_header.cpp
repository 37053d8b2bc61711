#include "threadtrace/stream_header.h"

#include <cstring>

namespace waveprof::threadtrace {
namespace {

constexpr uint64_t kHeaderToken = 0x11;
constexpr uint64_t kMi200 = 4;
constexpr uint64_t kMi350 = 6;
constexpr uint64_t kGfx1250Version = 5;

StreamHeader cdna_header(uint64_t word) {
  return {.word = word,
          .generation = 9,
          .target_cu = static_cast<uint8_t>(bits(word, 20, 5)),
          .simd_mask = static_cast<uint8_t>(bits(word, 16, 4)),
          .lds_granule = bits(word, 13, 3) == kMi350 ? 1280U : 512U};
}

StreamHeader rdna_header(uint64_t word, int generation) {
  const uint64_t rate = bits(word, 28, generation == 10 ? 4 : 3);
  return {.word = word,
          .generation = generation,
          .target_cu = static_cast<uint8_t>(bits(word, 19, 1) << 7 | bits(word, 15, 3)),
          .simd_mask = static_cast<uint8_t>(1 << bits(word, 13, 2)),
          .double_cycles = static_cast<uint16_t>(rate == 0 ? 1 : 1 << (rate - 1)),
          .slow_factor = static_cast<uint16_t>(1 << bits(word, 33, 3)),
          .hides_barrier_wait = generation == 12 && bits(word, 59, 1) != 0};
}

}  // namespace

StreamHeader read_header(std::string_view stream) {
  if (stream.empty()) fail("the file is empty");
  if (stream.size() < StreamHeader::kSize) {
    fail("byte {}: the stream ends inside its header", stream.size());
  }
  uint64_t word = 0;
  std::memcpy(&word, stream.data(), sizeof word);
  if (word == 0) fail("byte 0: the stream starts with zeros, so nothing was written to its buffer");

  const uint64_t version = bits(word, 7, 6);
  const uint64_t token = bits(word, 0, 7);
  const uint64_t chip = bits(word, 13, 3);
  if (version == 0 && (token == 0 || token == kHeaderToken) && chip >= kMi200 && chip <= kMi350) {
    return cdna_header(word);
  }
  if (token != kHeaderToken || version == 0) {
    fail("byte 0: {:#018x} is not the header of a thread trace", word);
  }
  if (version == kGfx1250Version) {
    throw UnsupportedChip("this is a gfx1250 (MI400) trace, whose tokens waveprof does not decode");
  }
  if (version > kGfx1250Version) {
    throw UnsupportedChip(fmt::format("byte 0: trace format version {} is not known", version));
  }
  return rdna_header(word, version <= 2 ? 10 : static_cast<int>(version) + 8);
}

}  // namespace waveprof::threadtrace
