// What to measure inside kernels, checked and passed on to the collectors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/gpu/thread_trace_request.h"
#include "launch/gpu/vendor.h"
#include "launch/variables.h"

namespace waveprof::launch {

struct KernelFilter {
  std::string include;  // patterns over the demangled name
  std::string exclude;
  std::vector<std::string> iterations;  // as typed: 3, 2-4, 2:4 or [1,[3-5]]

  // Throws a UsageError for a malformed pattern or range.
  void check() const;
  std::string iteration_ranges() const;  // "1,3-5"
};

// Fields that the user left open are empty.
struct Sampling {
  std::string method;
  std::string unit;
  std::optional<int64_t> interval;
};

// Fills the open fields from `methods`, and throws a UsageError for what they do not allow.
Sampling complete_sampling(const Sampling& wanted, const std::vector<SamplingMethod>& methods);

struct KernelRequest {
  // How several sets of counters share the program.
  enum class Turns {
    kPasses,           // it runs once for each
    kDispatches,       // a process's dispatches take turns, `dispatches_per_turn` at a time
    kOfEachKernel,     // each kernel's dispatches do
    kOfEachLaunchSize  // those of each kernel, grid and workgroup do
  };

  // With Turns::kPasses, these are the variables of the first pass.
  void add_variables(Variables& variables) const;

  KernelFilter filter;
  std::vector<CounterSet> counter_sets;
  Turns turns = Turns::kPasses;
  uint32_t dispatches_per_turn = 1;
  std::string extra_counters;           // the absolute path of further definitions, for AMD
  bool empties_cache = true;            // NVIDIA's L2, before each measured kernel
  std::optional<Sampling> pc_sampling;  // from complete_sampling()
  std::optional<ThreadTraceRequest> thread_trace;
};

}  // namespace waveprof::launch
