// Reads a folder that `profile` wrote, of any generation, or rocprofv3's counter output.
// Nothing is ever written to it.
#pragma once

#include <functional>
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
  std::vector<std::string> sample_paths;   // the recordings that have its PC samples
  Dispatches dispatches;
  std::vector<std::string> notes;  // what was skipped, or did not match
};

// Whether `path` is a folder that `profile` wrote, or is above one.
bool holds_workload(const std::string& path);

// `choose` is called once all but the dispatches are known, since the counters depend on the chip.
Workload read_workload(const std::string& path,
                       const std::function<WantedCounters(Workload&)>& choose);

}  // namespace waveprof::formats
