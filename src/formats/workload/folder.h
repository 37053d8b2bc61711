// The files of a folder that `profile` wrote, in any generation. Nothing is ever written to it.
#pragma once

#include <string>
#include <vector>

#include "formats/workload/workload.h"

namespace waveprof::formats {

bool is_workload_folder(const std::string& folder);

// All but the dispatches.
Workload read_workload_head(const std::string& folder);

// The CSV files whose names start with `prefix`, compressed or not.
std::vector<std::string> workload_files(const std::string& folder, std::string_view prefix);
bool has_counter_files(const std::string& folder);
// The recordings that have its PC samples.
std::vector<std::string> workload_samples(const std::string& folder);
size_t planned_passes(const std::string& folder);

// A finished pass of the layout with a results_NAME.csv for each. It has one of the two, or both.
struct StoredPass {
  std::string name;
  std::string capture;
  std::string results;
};
std::vector<StoredPass> stored_passes(const std::string& folder);
// The counters that the pass was asked to keep by channel. "" stands for all passes.
std::set<std::string> channel_counters(const std::string& folder, const std::string& pass);

// The small files beside the counters.
SystemInfo read_system_info(const std::string& path);
ProfileOptions read_profile_options(const std::string& path);
std::map<std::string, double> read_ceilings(const std::string& path);
std::vector<std::string> read_counter_list(const std::string& path);

}  // namespace waveprof::formats
