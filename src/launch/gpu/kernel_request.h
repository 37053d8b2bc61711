// What to measure inside kernels, checked and passed on to the collectors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/gpu/vendor.h"
#include "launch/plan.h"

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

void request_filter(Plan& plan, const KernelFilter& filter);
// `rotation` is as in agent/gpu/kernel_settings.h, and matters only with several sets.
void request_counters(Plan& plan, const std::vector<CounterSet>& sets, const std::string& rotation);
void request_sampling(Plan& plan, const Sampling& sampling);

}  // namespace waveprof::launch
