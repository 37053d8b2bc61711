// Gives each return address its stub; see hooks.h. The table is open-addressed and filled without
// a lock. For general registers only.
#pragma once

#include "agent/probes/hooks.h"

namespace waveprof::agent::probes {

// Nearby calls get nearby stubs.
[[gnu::always_inline]] inline uint64_t first_stub_to_try(uint64_t return_address) {
  return return_address / 8 % WAVEPROF_STUB_COUNT;
}

[[gnu::always_inline]] inline bool returns_to(uint64_t stub, uint64_t return_address) {
  return waveprof_return_addresses[stub].load(std::memory_order_relaxed) == return_address;
}

[[gnu::always_inline]] inline const char* code_of_stub(uint64_t stub) {
  return waveprof_return_stubs + stub * WAVEPROF_STUB_BYTES;
}

inline bool is_stub(uint64_t address) {
  return address - reinterpret_cast<uint64_t>(waveprof_return_stubs) <
         uint64_t{WAVEPROF_STUB_COUNT} * WAVEPROF_STUB_BYTES;
}

// Null when the table is too full.
inline const char* stub_for(uint64_t return_address) {
  constexpr uint64_t kMaxTries = 256;
  uint64_t stub = first_stub_to_try(return_address);
  for (uint64_t tries = 0; tries < kMaxTries; stub = (stub + ++tries) % WAVEPROF_STUB_COUNT) {
    uint64_t unused = 0;
    if (returns_to(stub, unused)) {
      waveprof_return_addresses[stub].compare_exchange_strong(unused, return_address);
    }
    if (returns_to(stub, return_address)) return code_of_stub(stub);
  }
  return nullptr;
}

}  // namespace waveprof::agent::probes
