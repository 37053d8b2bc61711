// Probes move a program's instructions and replace its return addresses. The probes' library
// exports a table of that, so that a sampler can follow a stack from any process.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "binary/stacks/process_memory.h"

namespace waveprof::binary {

inline constexpr char kMovedCodeSymbol[] = "waveprof_moved_code";

// The stubs are those of agent/probes/hooks.h.
struct MovedCode {
  static constexpr size_t kMaxImages = 4096;

  struct Image {
    std::atomic<uint64_t> address;  // of an ImageHeader; set last, and 0 in a free entry
    uint64_t module_bias;
  };

  uint64_t first_stub;
  uint64_t return_addresses;  // one for each stub
  uint32_t stub_count;
  uint16_t stub_bytes;
  uint16_t stub_has_pushed_at;
  std::atomic<uint64_t> image_count;
  Image images[kMaxImages];
};

// Maps `pc` and `sp` back to the program's own code by the MovedCode at `table`. Never allocates.
void find_original(ProcessMemory& memory, uint64_t table, uint64_t& pc, uint64_t& sp);

}  // namespace waveprof::binary
