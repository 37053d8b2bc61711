#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/sink.h"

namespace waveprof::analysis {

// The durations of everything with one name.
struct Timing {
  std::string name;
  uint64_t calls = 0;
  uint64_t total_ns = 0;
  uint64_t min_ns = 0;
  uint64_t max_ns = 0;
  double deviation_ns = 0;  // of a sample: divided by calls - 1
  model::Domain domain{};   // of a span
  uint64_t bytes = 0;       // of copies
  uint64_t gpu_ns = 0;      // of ranges and calls: the kernels launched inside them
  uint64_t self_ns = 0;     // of calls: without the calls that they made
};

struct SampledFunction {
  std::string name;
  std::string module;
  std::string hottest_line;  // "file:line", of its own samples
  uint64_t self_samples = 0;
  uint64_t total_samples = 0;
};

struct GpuUse {
  model::DeviceId device{};
  std::string name;
  uint32_t index = 0;
  uint32_t pid = 0;
  uint64_t busy_ns = 0;    // while a kernel or a copy ran
  uint64_t window_ns = 0;  // from the first of them to the last
};

struct Summary {
  std::string command;
  size_t processes = 0;
  size_t threads = 0;
  uint64_t duration_ns = 0;
  int killed_by = 0;  // a signal

  // Largest first.
  std::vector<Timing> kernels;
  std::vector<Timing> api;
  std::vector<Timing> copies;
  std::vector<Timing> ranges;
  std::vector<Timing> calls;
  std::vector<SampledFunction> functions;
  std::vector<GpuUse> gpus;

  std::string sample_event;  // "" for CPU time
  uint64_t samples = 0;
  uint64_t sampled_ns = 0;
  uint64_t blocked_ns = 0;  // added up over threads
  uint64_t preempted_ns = 0;
  uint64_t allocations = 0;
  uint64_t allocated_bytes = 0;

  std::vector<model::Loss> loss;
  std::vector<std::string> notes;
  bool complete = true;
};

// Memory grows with the number of names and stacks, not of events.
Summary summarize(model::Source& source);

}  // namespace waveprof::analysis
