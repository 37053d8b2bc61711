#include "formats/workload/workload.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/capture.h"
#include "formats/io/input_file.h"
#include "formats/workload/join.h"
#include "formats/workload/side_files.h"
#include "formats/workload/trace_passes.h"

namespace waveprof::formats {
namespace {

using Paths = std::vector<std::string>;

// A file that is there both plain and compressed counts once.
Paths csv_files(const std::string& folder, std::string_view prefix) {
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

bool has_system_info(const std::string& folder) {
  return !csv_files(folder, "sysinfo.").empty();
}

bool has_counter_files(const std::string& folder) {
  return !csv_files(folder, "pmc_perf").empty() || !csv_files(folder, "results_pmc_perf").empty();
}

// `profile` writes workloads/NAME/MODEL, or a rank in place of the model.
Paths find_workload_folders(const std::string& path, int levels = 2) {
  if (!is_folder(path)) return {};
  if (has_system_info(path) || has_counter_files(path)) return {path};
  Paths found;
  for (const std::string& inner : levels > 0 ? list_folder(path) : Paths()) {
    const Paths more = find_workload_folders(inner, levels - 1);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

std::string find_workload_folder(const std::string& path) {
  constexpr size_t kMostNamed = 4;
  if (!exists(path)) fail("{} does not exist", path);
  if (!is_folder(path) && file_name(path).starts_with("pmc_perf.")) return parent_folder(path);
  const Paths found = find_workload_folders(path);
  if (found.size() > 1) {
    fail("{} holds several workloads; name one: {}{}", path,
         join(std::span(found).first(std::min(found.size(), kMostNamed)), ", "),
         found.size() > kMostNamed ? ", ..." : "");
  }
  return found.empty() ? "" : found.front();
}

// The report can do without what `read` gives. Returns its error, or "".
std::string try_reading(Workload& workload, const std::function<void()>& read) {
  try {
    read();
    return "";
  } catch (const Error& error) {
    workload.notes.push_back(fmt::format("{}; going on without this file", error.what()));
    return error.what();
  }
}

void read_side_files(Workload& workload) {
  for (const std::string& path : csv_files(workload.path, "sysinfo.")) {
    workload.system = read_system_info(path);
  }
  for (const std::string& path : csv_files(workload.path, "roofline.")) {
    try_reading(workload, [&] { workload.ceilings = read_ceilings(path); });
  }
  if (const std::string path = join_path(workload.path, "profiling_config.yaml"); exists(path)) {
    try_reading(workload, [&] { workload.options = read_profile_options(path); });
  }
}

size_t planned_passes(const std::string& folder) {
  const std::string plans = join_path(folder, "perfmon");
  if (!is_folder(plans)) return 0;
  const Paths paths = list_folder(plans);
  return std::count_if(paths.begin(), paths.end(), [](const std::string& path) {
    return file_name(path).starts_with("pmc_perf_") && path.ends_with(".yaml");
  });
}

class FolderReader {
 public:
  FolderReader(Workload& workload, const CounterMatcher& matcher)
      : workload_(workload), matcher_(matcher) {}

  std::vector<Pass> read() {
    const Paths joined = files("pmc_perf.");
    const Paths long_passes = files("results_");
    if (!workload_.options.multiplexing.empty() && !(joined.empty() && long_passes.empty())) {
      Pass& pass = passes_.emplace_back(read_pass(joined.empty() ? long_passes : joined, matcher_));
      if (pass.is_long) fill_multiplexed(pass, planned_passes(workload_.path), workload_);
    } else if (!joined.empty()) {
      passes_.push_back(read_pass(joined, matcher_));
      if (passes_[0].is_long) note_uneven_counters(passes_[0]);
      if (!passes_[0].is_long) add_passes(files("SQ"), true);
    } else {
      add_passes(long_passes.empty() ? files("pmc_perf_") : long_passes, false);
      if (long_passes.empty()) add_passes(files("SQ"), false);
    }
    if (passes_.empty() && !first_error_.empty()) fail("no pass can be read: {}", first_error_);
    if (passes_.empty()) return {};
    if (!has_timings()) borrow_timings();
    workload_.notes.insert(workload_.notes.end(), empty_.begin(), empty_.end());
    return std::move(passes_);
  }

 private:
  Paths files(std::string_view prefix) const { return csv_files(workload_.path, prefix); }

  void add_passes(const Paths& paths, bool as_supplements) {
    for (const std::string& path : paths) {
      const std::string error = try_reading(workload_, [&] {
        Pass pass = read_pass({path}, matcher_);
        pass.is_supplement = as_supplements;
        if (as_supplements) pass.timings.clear();
        if (!pass.dispatches.rows.empty()) return passes_.push_back(std::move(pass));
        empty_.push_back(fmt::format("the passes do not match: {} has no dispatches", pass.name));
      });
      if (first_error_.empty()) first_error_ = error;
    }
  }

  bool has_timings() const {
    const std::vector<Timing>& timings = passes_[0].timings;
    return timings.empty() || !std::isnan(timings[0].duration);
  }

  // The first rocprof timed the kernels in a run of their own.
  void borrow_timings() {
    for (const std::string& path : files("timestamps.")) {
      try_reading(workload_, [&] {
        passes_.push_back(read_pass({path}, matcher_));
        passes_.back().is_supplement = true;
      });
    }
  }

  // In a joined long file, dispatches that a pass lacked show as rows with other counters.
  void note_uneven_counters(const Pass& pass) {
    std::map<uint64_t, size_t> rows_by_set;
    size_t usual = 0;
    for (const uint64_t set : pass.counter_sets) usual = std::max(usual, ++rows_by_set[set]);
    if (rows_by_set.size() <= 1) return;
    workload_.notes.push_back(
        fmt::format("the passes do not match: {} of {} dispatches in {} do not have the counters "
                    "of the others; each metric uses the dispatches that have all it needs",
                    pass.counter_sets.size() - usual, pass.counter_sets.size(), pass.name));
  }

  Workload& workload_;
  const CounterMatcher& matcher_;
  std::vector<Pass> passes_;
  std::vector<std::string> empty_;
  std::string first_error_;
};

// `profile` samples in a run of its own. rocprofv3's JSON has more than its CSV.
Paths find_samples(const std::string& folder) {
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

}  // namespace

bool holds_workload(const std::string& path) {
  if (capture::is_capture(path)) return false;
  const Paths folders = find_workload_folders(path);
  return std::any_of(folders.begin(), folders.end(), has_system_info);
}

Workload read_workload(const std::string& path,
                       const std::function<WantedCounters(Workload&)>& choose) {
  const std::string folder = find_workload_folder(path);
  Workload workload{.path = folder.empty() ? path : folder, .is_profile_folder = !folder.empty()};
  Paths traces = {path};
  if (workload.is_profile_folder) {
    read_side_files(workload);
    workload.sample_paths = find_samples(folder);
    traces = has_counter_files(folder) ? Paths() : workload.sample_paths;
  }
  std::vector<Pass> passes;
  if (!traces.empty()) passes = read_trace_passes(traces, workload);
  const WantedCounters wanted = choose(workload);
  const CounterMatcher matcher(wanted);
  for (Pass& pass : passes) matcher.keep_wanted(pass);
  if (traces.empty()) passes = FolderReader(workload, matcher).read();
  if (!passes.empty()) join_passes(std::move(passes), workload);
  return workload;
}

}  // namespace waveprof::formats
