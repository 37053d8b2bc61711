// When call stacks are sampled.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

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

  static StackSampling none() { return {.cpu_hz = 0, .off_cpu = false}; }
  // Throws a UsageError for a rate or a time that is out of range.
  void check() const;
  // How often a running thread is looked at, in its CPU time; 0 for never.
  uint64_t clock_period_ns() const;

  double cpu_hz = 1000;  // a rate of 0 turns that sampler off
  SampleRule cpu;
  double wall_hz = 0;
  SampleRule wall;
  Event overflow_event;
  SampleRule overflow;
  double duration_seconds = 0;  // after the delay; 0 for no limit
  bool off_cpu = true;          // record when threads are blocked or wait for a CPU
  bool ticks_only = false;      // causal experiments do without perf events
  bool own_frames = false;      // show waveprof's own functions
  Python python = Python::kMerged;
};

uint64_t period_ns(double hertz);  // 0 for a rate of 0

}  // namespace waveprof::launch
