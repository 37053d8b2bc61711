// Kernels with their counters, and what is known of the GPU: from a folder that `profile` wrote,
// of any generation, or from a trace.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "formats/workload/dispatches.h"

namespace waveprof::formats {

// The columns of sysinfo.csv in its order, under their current names.
struct SystemInfo {
  std::vector<std::pair<std::string, std::string>> entries;

  std::string get(std::string_view name) const;  // "" if absent
  void set(const std::string& name, const std::string& value);
};

// The current name for a column of sysinfo.csv.
std::string system_info_name(std::string_view stored_name);

// What analysis needs from profiling_config.yaml.
struct ProfileOptions {
  std::vector<std::string> blocks;  // empty if all were collected
  std::string multiplexing;         // "", "kernel" or "kernel_launch_params"
  bool join_by_grid = true;
};

struct Workload {
  std::string path;
  bool is_profile_folder = false;  // as opposed to a trace
  SystemInfo system;
  ProfileOptions options;
  std::map<std::string, double> ceilings;  // from roofline.csv, by column
  bool has_counters = true;                // else it is a plain trace, or has only PC samples
  std::set<std::string> trace_counters;    // all that a trace has, which no catalogue may know
  bool has_samples = false;
  Dispatches dispatches;
  std::vector<std::string> notes;  // what was skipped, or did not match
};

}  // namespace waveprof::formats
