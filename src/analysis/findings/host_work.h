#pragma once

#include <string>

#include "analysis/findings/idle_gaps.h"

namespace waveprof::analysis {

// Of some samples, the code that has the most among that which the user can change.
struct BlamedCode {
  std::string_view function;
  std::string place;  // "function (file:line)"; "" without samples
  double share = 0;
};

// `stacks` has the time sampled in each.
BlamedCode blame_code(const model::Catalog& catalog,
                      const std::map<model::StackId, uint64_t>& stacks);

// What the launching threads did outside the GPU's API while the GPU waited for them.
struct HostWork {
  uint64_t total_ns = 0;
  uint64_t longest_ns = 0;  // without a call of the API
  uint64_t sampled_ns = 0;
  bool has_samples = false;  // anywhere on those threads
  BlamedCode code;
  std::string span;  // the innermost range or call with the most time
  uint64_t span_ns = 0;
};

HostWork name_host_work(const Activity& activity, const IdleGaps& gaps);

}  // namespace waveprof::analysis
