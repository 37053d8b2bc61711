// The bytes of a finished part; docs/capture-format.md specifies them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace waveprof::capture {

inline constexpr uint64_t kPackedMagic = 0x5452415045564157;  // "WAVEPART"
inline constexpr uint32_t kBlockMagic = 0x4b4c4257;           // "WBLK"
inline constexpr size_t kBlockRows = 8192;
inline constexpr size_t kMaxBlockBytes = 64 << 20;

// A line of the schema block, in parts whose links take in PyTorch's autograd thread.
inline constexpr std::string_view kLinkedLine = "linked";

struct PackedHeader {
  uint64_t magic;
  uint64_t version;
};

// Kinds below 64 are rows of the table with that number.
enum class BlockKind : uint32_t {
  kStrings = 0,
  kSchema = 64,
  kLosses,
  kNotes,
  kEnd,
};

// Followed by one zstd frame, with its checksum.
struct BlockHeader {
  uint32_t magic;
  BlockKind kind;
  uint32_t first_id;  // of catalog rows
  uint32_t rows;
  uint32_t stored_bytes;
  uint32_t check;

  uint32_t expected_check() const {
    uint32_t sum = 0;
    for (const uint32_t field : {static_cast<uint32_t>(kind), first_id, rows, stored_bytes}) {
      sum = (sum + field + 1) * 0x9e3779b1;
    }
    return sum;
  }
};

}  // namespace waveprof::capture
