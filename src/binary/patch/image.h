// A probe image is everything that instrumenting one ELF module adds to it. The planner makes it
// outside the target; it is then mapped next to the module, or stored in a rewritten file.
//
//   read and execute:  ImageHeader, trampolines, tables
//   zero at first:     Hooks, then a Site for each SiteRecord
//   zero at first:     coverage counters, on pages of their own
//
// Rewritten files hold this layout, so a change to it needs a new kImageVersion.
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <span>

namespace waveprof::binary::patch {

inline constexpr uint64_t kImageMagic = 0x424f525045564157;  // "WAVEPROB"
inline constexpr uint32_t kImageVersion = 1;
inline constexpr uint64_t kPageBytes = 4096;
inline constexpr uint8_t kNearJump = 0xe9;
inline constexpr uint8_t kShortJump = 0xeb;
inline constexpr uint32_t kNearJumpBytes = 5;
inline constexpr uint32_t kShortJumpBytes = 2;

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

// Adds to the unaligned 32-bit field of an instruction.
inline void add_to_field(void* field, int64_t amount) {
  uint32_t value = 0;
  std::memcpy(&value, field, sizeof value);
  value += static_cast<uint32_t>(amount);
  std::memcpy(field, &value, sizeof value);
}

// A jump to be written over the module's code.
struct Patch {
  uint64_t address;
  uint8_t length;
  uint8_t bytes[6];
  uint8_t is_relay;  // only a short jump leads here; see displacement.h

  // The same jump, for an image that lies `shift` bytes from where it was planned.
  Patch shifted(int64_t shift) const {
    Patch result = *this;
    if (bytes[0] == kNearJump) add_to_field(result.bytes + 1, shift);
    return result;
  }
};

// The trampolines from `offset` to the next row stand for the module's instruction at `address`.
struct Origin {
  uint64_t address;
  uint32_t offset;
  uint16_t pushed_bytes;  // how far the stack pointer is below the instruction's
  uint16_t is_copy;       // the instruction itself starts here
};

struct SiteRecord {
  uint32_t name;    // an offset into `names`
  uint32_t resume;  // where a function goes on after its entry probe
};

struct RuntimeOptions {
  uint32_t totals_only = 0;
  uint32_t throttle_calls = 0;  // 0 turns throttling off
  uint64_t throttle_ns = 0;
};

template <class Row>
struct ImageTable {
  uint32_t offset;
  uint32_t count;
};

// Offsets count from the header, and addresses are the module's link-time ones.
struct ImageHeader {
  uint64_t magic;
  uint32_t version;
  uint32_t bytes;  // of the part that is stored, in whole pages
  uint64_t address;
  uint64_t module_start;
  uint32_t site_bytes;
  uint32_t counter_bytes;
  uint32_t is_library;
  uint32_t reserved;
  RuntimeOptions options;
  ImageTable<uint8_t> code;
  ImageTable<uint32_t> module_fields;  // 32-bit fields in `code` that hold a distance to the module
  ImageTable<Patch> patches;           // by address
  ImageTable<Origin> origins;          // by offset
  ImageTable<SiteRecord> sites;
  ImageTable<char> names;           // each ends with a zero byte
  ImageTable<char> counter_labels;  // see coverage_layout.h
  ImageTable<char> environment;     // NAME=value defaults, each ended by a zero byte

  uint64_t mapped_bytes() const { return uint64_t{bytes} + site_bytes + counter_bytes; }

  template <class Row>
  std::span<const Row> operator[](ImageTable<Row> table) const {
    const char* start = reinterpret_cast<const char*>(this) + table.offset;
    return {reinterpret_cast<const Row*>(start), table.count};
  }
};

// What trampolines call. While a hook is null, they skip it.
struct Hooks {
  void (*enter_function)();
  void (*enter_loop)();
  void (*leave_loop)();
  void (*close_abandoned)();
};

// The state of one probed function or loop. Trampolines read `enabled`, and hooks.S `resume`.
struct Site {
  const void* resume;
  std::atomic<bool> enabled;
  std::atomic<uint32_t> name_id;
  const char* name;
  // Since throttling last looked. Threads may lose each other's updates, which only delays it.
  std::atomic<uint64_t> calls;
  std::atomic<uint64_t> ticks;
};

}  // namespace waveprof::binary::patch
