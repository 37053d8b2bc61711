#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/summary/busy_time.h"

namespace waveprof::analysis {

// Something to fix. docs/findings.md gives each rule's condition and how its cost is reckoned.
struct Finding {
  std::string rule;
  std::string title;
  std::string evidence;
  std::string advice;
  uint64_t cost_ns = 0;  // the time at stake; findings can overlap, so costs need not add up
  std::string subject;   // the full name of the kernel, operator or module that it is about
  Interval instance;     // a typical one; empty if there is no timeline
  std::optional<uint64_t> step_cost_ns;
};

// Below this share of the time that it is measured against, a problem is not worth raising.
inline constexpr double kNoteworthyShare = 0.05;

void rank_by_cost(std::vector<Finding>& findings);

// The name of a kernel, function or range, without a signature and short enough for a sentence.
std::string brief_name(std::string_view name);

}  // namespace waveprof::analysis
