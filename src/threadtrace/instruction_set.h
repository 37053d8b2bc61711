// What the decoder needs to know of an instruction, worked out once from its text.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "threadtrace/records.h"
#include "threadtrace/stream_header.h"

namespace waveprof::threadtrace {

using CategorySet = uint16_t;

template <class... Categories>
constexpr CategorySet set_of(Categories... categories) {
  return static_cast<CategorySet>((0 | ... | (1 << static_cast<int>(categories))));
}

// How following the program past an instruction differs from taking one token and moving on.
enum class Role : uint8_t {
  kPlain,
  kBranch,
  kSilent,  // never has a token
  kSometimesSilent,
  kHiddenBarrier,   // s_barrier_wait, which the trace may be set to leave out
  kTwoPartBarrier,  // gfx9 has a token for arriving and one for leaving
  kScaledMatrix,    // the token is for the second of two halves
  kDoubleMove,      // takes two cycles, which its token does not say
  kCall,            // to a known target
  kIndirectJump,    // to where the stream will say
  kEnd,
};

// The hardware's counts of memory operations in flight, in the order that a wait reports them.
enum Counter : uint8_t {
  kSharedCounter,  // lgkmcnt, and dscnt on gfx12
  kLoadCounter,    // vmcnt, and loadcnt on gfx12
  kStoreCounter,
  kScalarCounter,
  kSampleCounter,
  kBvhCounter,
  kCounterCount,
};

struct MemoryEffect {
  static constexpr uint8_t kNoLimit = 0xff;

  uint8_t raises = 0;  // a bit for each Counter
  bool returns_out_of_order = false;
  bool waits = false;
  // A wait ends when at most this many are in flight.
  std::array<uint8_t, kCounterCount> limits{kNoLimit, kNoLimit, kNoLimit,
                                            kNoLimit, kNoLimit, kNoLimit};
};

struct Behaviour {
  CategorySet usual = 0;
  CategorySet possible = 0;  // RDNA reports a vector instruction with no active lane as IMMED
  Role role = Role::kPlain;
  bool is_matrix = false;
  bool has_target = false;
  int32_t target_offset = 0;  // in bytes, from the instruction's address
  MemoryEffect memory;
};

Behaviour classify(std::string_view text, const StreamHeader& header);
MemoryEffect memory_effect(std::string_view text, int generation);

}  // namespace waveprof::threadtrace
