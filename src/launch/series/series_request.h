#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace waveprof::launch {

// When to read series, and which GPUs' they are.
struct SeriesRequest {
  uint64_t period_ns = 10'000'000;
  uint64_t delay_ns = 0;
  uint64_t duration_ns = 0;    // 0: to the end
  std::vector<uint32_t> gpus;  // empty: all
  std::vector<std::string> gpu_metrics = {"busy", "temp", "power", "mem_usage", "clock"};
};

}  // namespace waveprof::launch
