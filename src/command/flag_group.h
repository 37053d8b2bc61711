// How a feature adds its flags to `record` and to the AMD commands that are front ends to it:
// a file in cli/record/ or compat/rocprofv3/ defines a FlagGroup and a FlagGroupRegistration.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "command/options.h"
#include "launch/recording.h"

namespace waveprof {

class FlagGroup {
 public:
  virtual ~FlagGroup() = default;

  // `amd_name` is "rocprofv3" or "". The plan holds the defaults, and flags may write to it.
  virtual void declare(Options& options, launch::Plan& plan, const std::string& amd_name) = 0;
  // After parsing: checks the flags and completes the plan.
  virtual void prepare(launch::Plan& /*plan*/) {}
  // The plan is complete, and about to be run.
  virtual void starting(const launch::Plan& /*plan*/) {}
  // The capture in `plan.folder` is finished.
  virtual void finished(const launch::Plan& /*plan*/) {}
};

struct FlagGroupInfo {
  int order;  // groups are listed in help, and called, from the lowest
  std::unique_ptr<FlagGroup> (*create)();
};

std::vector<FlagGroupInfo>& flag_groups();

template <class Group>
struct FlagGroupRegistration {
  explicit FlagGroupRegistration(int order) {
    flag_groups().push_back(
        {order, []() -> std::unique_ptr<FlagGroup> { return std::make_unique<Group>(); }});
  }
};

// All registered groups, and the plan that they build.
class RecordFlags {
 public:
  launch::Plan plan;

  void declare(Options& options, const std::string& amd_name);
  // Prepares the plan, runs it and lets the groups write their outputs.
  launch::Outcome run(const launch::CaptureReader& reader = {});

 private:
  std::vector<std::unique_ptr<FlagGroup>> groups_;
};

}  // namespace waveprof
