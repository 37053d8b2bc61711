#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/replay/change.h"
#include "analysis/replay/gain.h"

namespace waveprof::analysis {

// What comes first, whatever it costs.
enum class Urgency {
  kAdvice,  // the program works, and could be faster
  kThreat,  // it will fail or nearly did, or a monitor caught it stumbling
  kFatal,   // it failed or hung. Advice about its speed would mislead, and is left out
};

// Something to fix. docs/findings.md gives each rule's condition and the change that it assumes.
struct Finding {
  std::string rule;
  std::string title;
  std::string evidence;
  std::string advice;
  // The time that the advice saves or, without a gain, that is at stake. Findings can overlap, so
  // costs need not add up.
  uint64_t cost_ns = 0;
  std::string subject;  // the full name of the kernel, operator or module that it is about
  Interval instance;    // a typical one; empty if there is no timeline
  std::optional<uint64_t> step_cost_ns;

  // What the advice does: to a trace, or to the time of the kernel that is the subject.
  std::optional<Change> change;
  std::optional<Estimate> share_of_kernel;
  Prediction prediction;

  Urgency urgency = Urgency::kAdvice;

  // With a gain, the costs become what it saves.
  void set(Prediction predicted);
  // For advice that saves so much of `whole_ns`, whatever else goes on.
  void set_saving(Estimate saved_ns, double whole_ns, Gain::Of of);
};

// Below this share of the time that it is measured against, a problem is not worth raising.
inline constexpr double kNoteworthyShare = 0.05;

// The most urgent first, and then the most costly. Drops mere advice if a finding is fatal.
void rank_by_cost(std::vector<Finding>& findings);

// The name of a kernel, function or range, without a signature and short enough for a sentence.
std::string brief_name(std::string_view name);

}  // namespace waveprof::analysis
