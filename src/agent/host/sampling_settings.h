#pragma once

#include <cstdint>
#include <string_view>

#include "binary/stacks/stack_reader.h"
#include "model/ids.h"

namespace waveprof::agent::host {

// One of the three kinds of sample.
struct SampleKind {
  bool covers(uint32_t thread_ordinal) const;

  uint64_t period = 0;  // 0 when it is off
  uint64_t delay_ns = 0;
  const char* threads = nullptr;  // ordinals with commas between; null for all
  model::StringId event{};
};

struct SamplingSettings {
  static SamplingSettings load();
  bool any() const { return cpu.period != 0 || wall.period != 0 || overflow.period != 0; }

  SampleKind cpu;
  SampleKind wall;  // the agent has the time on a CPU, and the launcher has the rest
  SampleKind overflow;
  uint32_t overflow_type = 0;
  uint64_t overflow_config = 0;
  model::Time launched = 0;
  uint64_t duration_ns = 0;
  bool ticks_only = false;  // do without perf events
  binary::StackOptions stacks;
};

}  // namespace waveprof::agent::host
