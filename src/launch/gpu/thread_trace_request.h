#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "launch/variables.h"

namespace waveprof::launch {

// A trace of every instruction on one compute unit of an AMD GPU.
struct ThreadTraceRequest {
  // One that is streamed into the trace.
  struct Counter {
    std::string name;
    uint64_t simd_mask = 0xf;
  };

  void add_variables(Variables& variables) const;

  uint64_t target_unit = 1;
  uint64_t simds = 0xf;  // a mask, or one's number on Radeon
  uint64_t engine_mask = 0x1;
  uint64_t buffer_bytes = 384 << 20;
  std::vector<uint32_t> gpus;        // empty for all
  uint64_t consecutive_kernels = 0;  // 0 gives each kernel its own trace
  bool serialize_all = false;
  bool waves_only = false;

  std::vector<Counter> counters;
  uint64_t counter_period = 0;
  bool counts_target_only = false;
};

}  // namespace waveprof::launch
