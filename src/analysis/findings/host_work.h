#pragma once

#include <string>

#include "analysis/findings/idle_gaps.h"

namespace waveprof::analysis {

// What the launching threads did outside the GPU's API while the GPU waited for them.
struct HostWork {
  uint64_t total_ns = 0;
  uint64_t sampled_ns = 0;
  bool has_samples = false;  // anywhere on those threads
  std::string code;          // the function or Python line with the most samples
  uint64_t code_ns = 0;
  std::string span;  // the innermost range or call with the most time
  uint64_t span_ns = 0;
};

HostWork name_host_work(const Activity& activity, const IdleGaps& gaps);

}  // namespace waveprof::analysis
