// What the user asked `profile` for, and the runs that it comes to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/metric_files.h"
#include "launch/gpu/kernel_request.h"
#include "launch/gpu/vendor.h"

namespace waveprof::launch {

struct ProfileRequest {
  std::vector<std::string> command;  // empty when attaching
  uint32_t attach_pid = 0;
  uint64_t attach_milliseconds = 0;  // 0: until Enter

  std::string name;
  std::string folder;  // absolute
  bool overwrite = false;
  bool keep_raw_output = false;
  bool quiet = false;

  // What to measure.
  std::vector<std::string> blocks;  // filters over the catalogue; none selects a full profile
  std::string set;
  formats::MetricFiles metric_files;
  bool roof_only = false;
  bool no_roof = false;
  std::optional<Sampling> sampling;
  bool torch_trace = false;
  bool triton_trace = false;
  KernelFilter filter;

  // How.
  std::string multiplexing;   // a policy; "" runs the program once for each pass
  std::string replay_mode;    // "application", "kernel", or "" for the vendor's best
  std::string cache_control;  // "none" leaves NVIDIA's L2 cache as it is before each kernel
  bool no_native_tool = false;
  std::string amd_tool_path;  // "" for the installation's
};

// One run of the program.
struct Pass {
  std::string name;                      // "pmc_perf_0" or "pc_sampling"
  std::vector<CounterSet> counter_sets;  // several when dispatches take turns
  std::optional<Sampling> sampling;
};

struct ProfilePlan {
  std::vector<Pass> passes;
  std::vector<std::string> blocks;  // the filters that analysis should apply
  size_t metrics = 0;
  size_t metrics_in_one_pass = 0;
  bool measures_ceilings = false;
};

// Throws for what this GPU cannot do.
ProfilePlan plan_profile(const ProfileRequest& request, GpuVendor& vendor, const Gpu& gpu);

}  // namespace waveprof::launch
