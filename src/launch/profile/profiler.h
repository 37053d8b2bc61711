// Runs a profile's passes and fills its workload folder.
#pragma once

#include <string>

#include "launch/profile/back_end.h"
#include "launch/profile/request.h"

namespace waveprof::launch {

class Profiler {
 public:
  // Plans, and throws for what the GPU or the back end cannot do. Nothing is written yet.
  Profiler(ProfileRequest request, FoundGpu gpu);

  const ProfilePlan& plan() const { return plan_; }
  // Each pass with its counters, environment and command.
  std::string describe() const;
  // Returns 0, or the status of the run that failed.
  int run();

 private:
  std::string identity() const;
  void store_samples(const Pass& pass, const PassLaunch& launch) const;
  void measure_ceilings() const;

  ProfileRequest request_;
  FoundGpu gpu_;
  BackEnd back_end_;
  ProfilePlan plan_;
  std::vector<PassLaunch> launches_;
};

}  // namespace waveprof::launch
