// What stacks are sampled on, beyond the CPU-time rate that a Plan has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "launch/plan.h"

namespace waveprof::launch {

struct SampleRule {
  double delay_seconds = 0;       // for CPU time, on each thread's own clock; else from the launch
  std::vector<uint32_t> threads;  // 0 is the main thread, then in order of creation; empty for all
};

struct StackSampling {
  static constexpr double kMinHz = 0.001;
  static constexpr double kMaxHz = 10'000;

  enum class Python { kMerged, kWithInterpreter, kOff };

  // In perf_event_open's terms.
  struct Event {
    std::string name;
    uint32_t type = 0;
    uint64_t config = 0;
    uint64_t period = 0;  // 0 turns it off
  };

  SampleRule cpu;
  double wall_hz = 0;
  SampleRule wall;
  Event overflow_event;
  SampleRule overflow;
  double duration_seconds = 0;  // after the delay; 0 for no limit
  bool own_frames = false;
  Python python = Python::kMerged;
};

// Throws a UsageError for a rate or a time that is out of range.
void add_sampling(Plan& plan, const StackSampling& sampling);

// For one run of the plan: adds the watchers of the time that threads spend off the CPU.
Plan with_host_watchers(Plan plan);

}  // namespace waveprof::launch
