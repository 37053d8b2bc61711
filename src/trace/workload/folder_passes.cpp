#include "trace/workload/folder_passes.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "formats/input.h"
#include "formats/workload/folder.h"
#include "trace/linked_source.h"
#include "trace/passes/counter_pivot.h"
#include "trace/passes/join.h"

namespace waveprof::trace {
namespace {

using Paths = std::vector<std::string>;

class FolderReader {
 public:
  FolderReader(Workload& workload, const CounterMatcher& matcher)
      : workload_(workload),
        matcher_(matcher),
        is_multiplexed_(!workload.options.multiplexing.empty()) {}

  std::vector<Pass> read() {
    const Paths joined = files("pmc_perf.");
    const std::vector<StoredPass> stored = stored_passes(workload_.path);
    if (is_multiplexed_ && !(joined.empty() && stored.empty())) {
      read_multiplexed(joined, stored);
    } else if (!joined.empty()) {
      passes_.push_back(read_pass(joined, matcher_));
      if (passes_[0].is_long) note_uneven_counters(passes_[0]);
      if (!passes_[0].is_long) add_files(files("SQ"), true);
    } else if (!stored.empty()) {
      for (const StoredPass& pass : stored) add_pass([&] { return read_stored(pass); });
    } else {
      add_files(files("pmc_perf_"), false);
      add_files(files("SQ"), false);
    }
    if (passes_.empty() && !first_error_.empty()) fail("no pass can be read: {}", first_error_);
    if (passes_.empty()) return {};
    if (!has_timings()) borrow_timings();
    workload_.notes.insert(workload_.notes.end(), empty_.begin(), empty_.end());
    return std::move(passes_);
  }

 private:
  Paths files(std::string_view prefix) const { return workload_files(workload_.path, prefix); }

  void read_multiplexed(const Paths& joined, const std::vector<StoredPass>& stored) {
    const bool is_one_run = joined.empty() && stored.size() == 1;
    Pass& pass = passes_.emplace_back(
        is_one_run ? read_stored(stored[0])
                   : read_pass(joined.empty() ? files("results_") : joined, matcher_));
    // An export has only what was measured.
    if (pass.is_long && !matcher_.keeps_all())
      fill_multiplexed(pass, planned_passes(workload_.path), workload_);
  }

  Pass read_capture(const StoredPass& stored) {
    Inputs capture({stored.capture});
    Catalog catalog;
    CounterPivot pivot(catalog,
                       channel_counters(workload_.path, is_multiplexed_ ? "" : stored.name));
    LinkedSource(capture).read(catalog, pivot);
    for (const Loss& loss : catalog.losses()) {
      const bool is_damage = loss.name == "damaged_blocks" || loss.name.ends_with("_parts");
      if (is_damage && !stored.results.empty()) fail("{} is damaged", stored.capture);
    }
    Pass pass =
        pivot.one_pass([&](const Kernel& kernel) { return pivot.is_counted(kernel); }, stored.name);
    treat_as_long(pass);
    numbers_.number(pass.dispatches);
    matcher_.keep_wanted(pass);
    return pass;
  }

  Pass read_stored(const StoredPass& stored) {
    try {
      if (!stored.capture.empty()) return read_capture(stored);
    } catch (const Error& error) {
      if (stored.results.empty()) throw;
      workload_.notes.push_back(
          fmt::format("{}; reading {} instead", error.what(), file_name(stored.results)));
    }
    return read_pass({stored.results}, matcher_);
  }

  // The report can do without one pass.
  void add_pass(const std::function<Pass()>& read) {
    try {
      Pass pass = read();
      if (!pass.dispatches.rows.empty()) return passes_.push_back(std::move(pass));
      empty_.push_back(fmt::format("the passes do not match: {} has no dispatches", pass.name));
    } catch (const Error& error) {
      workload_.notes.push_back(fmt::format("{}; going on without this file", error.what()));
      if (first_error_.empty()) first_error_ = error.what();
    }
  }

  void add_files(const Paths& paths, bool as_supplements) {
    for (const std::string& path : paths) {
      add_pass([&] {
        Pass pass = read_pass({path}, matcher_);
        pass.is_supplement = as_supplements;
        if (as_supplements) pass.timings.clear();
        return pass;
      });
    }
  }

  bool has_timings() const {
    const std::vector<Timing>& timings = passes_[0].timings;
    return timings.empty() || !std::isnan(timings[0].duration);
  }

  // The first rocprof timed the kernels in a run of their own.
  void borrow_timings() {
    for (const std::string& path : files("timestamps.")) {
      add_pass([&] {
        Pass pass = read_pass({path}, matcher_);
        pass.is_supplement = true;
        return pass;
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
  bool is_multiplexed_;
  DispatchMatcher numbers_;  // gives a capture's dispatches the ids that its results file has
  std::vector<Pass> passes_;
  std::vector<std::string> empty_;
  std::string first_error_;
};

}  // namespace

std::vector<Pass> read_folder_passes(Workload& workload, const CounterMatcher& matcher) {
  return FolderReader(workload, matcher).read();
}

}  // namespace waveprof::trace
