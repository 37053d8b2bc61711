#include "formats/workload/folder.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/io/input_file.h"

namespace waveprof::formats {
namespace {

using Paths = std::vector<std::string>;

// rocprofv3's own output may be named after a pass too, as pmc_perf_0_counter_collection.csv.
bool is_named_as_counters(const std::string& path) {
  const std::string name = file_name(without_compression_suffix(path));
  for (const std::string_view start : {"pmc_perf", "results_pmc_perf"}) {
    if (!name.starts_with(start)) continue;
    const size_t end = name.find_first_not_of("_0123456789", start.size());
    return end != name.npos && name.substr(end) == ".csv";
  }
  return false;
}

Paths counter_lists(const std::string& folder) {
  const std::string plans = join_path(folder, "perfmon");
  Paths paths = is_folder(plans) ? list_folder(plans) : Paths();
  std::erase_if(paths, [](const std::string& path) {
    return !file_name(path).starts_with("pmc_perf_") || !path.ends_with(".yaml");
  });
  return paths;
}

void read_if_possible(Workload& workload, const auto& read) {
  try {
    read();
  } catch (const Error& error) {
    workload.notes.push_back(fmt::format("{}; going on without this file", error.what()));
  }
}

}  // namespace

// A file that is there both plain and compressed counts once.
Paths workload_files(const std::string& folder, std::string_view prefix) {
  Paths found;
  std::set<std::string> names;
  for (const std::string& path : list_folder(folder)) {
    const std::string name = file_name(without_compression_suffix(path));
    const bool is_trace = name.ends_with("_trace.csv") || name.ends_with("_info.csv");
    if (!name.starts_with(prefix) || !name.ends_with(".csv") || is_trace) continue;
    if (names.insert(name).second) found.push_back(path);
  }
  return found;
}

bool is_workload_folder(const std::string& folder) {
  const Paths paths = list_folder(folder);
  return std::any_of(paths.begin(), paths.end(), [](const std::string& path) {
    return file_name(without_compression_suffix(path)) == "sysinfo.csv" ||
           is_named_as_counters(path);
  });
}

bool has_counter_files(const std::string& folder) {
  return !workload_files(folder, "pmc_perf").empty() || !stored_passes(folder).empty();
}

Workload read_workload_head(const std::string& folder) {
  Workload workload{.path = folder, .is_profile_folder = true};
  for (const std::string& path : workload_files(folder, "sysinfo.")) {
    workload.system = read_system_info(path);
  }
  for (const std::string& path : workload_files(folder, "roofline.")) {
    read_if_possible(workload, [&] { workload.ceilings = read_ceilings(path); });
  }
  if (const std::string path = join_path(folder, "profiling_config.yaml"); exists(path)) {
    read_if_possible(workload, [&] { workload.options = read_profile_options(path); });
  }
  workload.has_samples = !workload_samples(folder).empty();
  return workload;
}

// `profile` samples in a run of its own. rocprofv3's JSON has more than its CSV.
Paths workload_samples(const std::string& folder) {
  if (const std::string own = join_path(folder, "captures/pc_sampling"); is_folder(own))
    return {own};
  Paths json;
  Paths csv;
  for (const std::string& path : list_folder(folder)) {
    const std::string name = file_name(without_compression_suffix(path));
    if (name.find("ps_file") == std::string::npos) continue;
    if (name.ends_with("_results.json")) json.push_back(path);
    if (name.ends_with(".csv")) csv.push_back(path);
  }
  return json.empty() ? csv : json;
}

size_t planned_passes(const std::string& folder) {
  return counter_lists(folder).size();
}

std::vector<StoredPass> stored_passes(const std::string& folder) {
  constexpr std::string_view kPrefix = "results_";
  std::map<std::string, StoredPass> by_name;
  for (const std::string& path : workload_files(folder, kPrefix)) {
    const std::string file = file_name(path);
    by_name[file.substr(kPrefix.size(), file.rfind(".csv") - kPrefix.size())].results = path;
  }
  // Until all passes are done, a capture without its results is that of a run that failed.
  const bool is_finished = !exists(join_path(folder, "unfinished.txt"));
  const std::string captures = join_path(folder, "captures");
  for (const std::string& path : is_folder(captures) ? list_folder(captures) : Paths()) {
    const std::string name = file_name(path);
    if (name.starts_with("pmc_perf_") && (is_finished || by_name.contains(name)))
      by_name[name].capture = path;
  }
  std::vector<StoredPass> passes;
  passes.reserve(by_name.size());
  for (auto& [name, pass] : by_name) passes.push_back({name, pass.capture, pass.results});
  return passes;
}

std::set<std::string> channel_counters(const std::string& folder, const std::string& pass) {
  std::set<std::string> counters;
  for (const std::string& path : counter_lists(folder)) {
    if (!pass.empty() && file_name(path) != pass + ".yaml") continue;
    for (const std::string& name : read_counter_list(path)) {
      if (name.ends_with(']')) counters.insert(name.substr(0, name.find('[')));
    }
  }
  return counters;
}

}  // namespace waveprof::formats
