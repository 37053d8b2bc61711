#include "analysis/findings/investigation.h"

#include <algorithm>
#include <set>

#include "analysis/findings/counter_rules.h"
#include "analysis/findings/instruction_rules.h"
#include "analysis/metrics/study.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/input.h"
#include "formats/threadtrace/trace_files.h"
#include "trace/open.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostKernels = 20;
constexpr size_t kMostListings = 12;

// Notices counters and PC samples. They are rare, come after their kernels and need those whole, so
// reading such a trace again costs less than keeping every trace's kernels in case.
struct KernelDetail : model::Sink {
  bool is_present = false;

  bool wants(model::Table table) const override {
    return table == model::Table::kCounterValues || table == model::Table::kPcSamples;
  }
  void on_rows(model::Table table, const std::byte* /*rows*/, size_t count) override {
    is_present |= wants(table) && count > 0;
  }
};

void append(auto& to, const auto& more) {
  to.insert(to.end(), more.begin(), more.end());
}

bool is_readable_as_trace(const std::string& path) {
  try {
    return is_folder(path) && !formats::Inputs({path}).files().empty();
  } catch (const Error&) {
    return false;
  }
}

class Investigator {
 public:
  Investigator(Investigation& result, bool with_views) : result_(result), with_views_(with_views) {}

  void add_traces() {
    trace::Recording source = trace::open(result_.traces);
    TimelineSink timeline(result_.catalog);
    FlameGraphSink flame_graph;
    KernelDetail detail;
    std::vector<model::Sink*> sinks{&detail};
    if (with_views_) sinks.insert(sinks.end(), {&timeline, &flame_graph});
    result_.diagnosis = diagnose(source, result_.catalog, sinks);
    result_.timeline = timeline.finish();
    result_.flame_graph = flame_graph.finish(result_.catalog);
    append(result_.notes, result_.diagnosis->summary.notes);
    append(result_.findings, result_.diagnosis->findings);
    if (!detail.is_present) return;
    for (const std::string& path : result_.traces) add_kernel_detail(path);
  }

  void add_workload(const std::string& path) {
    const metrics::Study study = metrics::open_study(path);
    append(result_.notes, study.warnings);
    append(result_.notes, study.notes);
    if (study.rows.empty() && study.workload.sample_paths.empty())
      fail("{} has no dispatches", path);
    if (study.has_metrics() && !study.rows.empty()) {
      const metrics::Overview& overview =
          result_.workloads.emplace_back(make_overview(study, kMostKernels));
      append(result_.findings, counter_findings(overview));
      if (!overview.kernels.empty() && overview.kernels[0].bound == metrics::Bound::kUnknown) {
        result_.notes.push_back(fmt::format(
            "what limits {} is not known; `waveprof analyze -p {}` says what is missing",
            brief_name(overview.kernels[0].name), path));
      }
    }
    for (const metrics::KernelHotspots& kernel : find_hotspots(study)) {
      const metrics::TopKernel* timed = study.find_kernel(kernel.name);
      find_stalled_instructions(kernel, timed != nullptr ? timed->total : 0, result_.findings);
      add_listing(kernel);
    }
  }

  void add_thread_traces(const formats::ThreadTraceInputs& inputs) {
    const ThreadTraceAnalysis analysis = analyze_thread_traces(inputs);
    append(result_.notes, analysis.warnings);
    for (const ThreadTraceSummary& dispatch : analysis.dispatches) {
      if (!dispatch.why_empty.empty()) result_.notes.push_back(dispatch.why_empty);
      find_costly_waits(dispatch, result_.findings);
      if (!dispatch.instructions.empty()) add_listing(dispatch);
    }
  }

 private:
  // The timeline is still worth showing when the counters are of an unknown chip.
  void add_kernel_detail(const std::string& path) {
    try {
      add_workload(path);
    } catch (const Error& error) {
      result_.notes.emplace_back(error.what());
    }
  }

  void add_listing(const auto& source) {
    if (!with_views_) return;
    if (result_.listings.size() < kMostListings) {
      result_.listings.push_back(listing_of(source));
    } else {
      result_.notes.push_back(fmt::format("Only the first {} listings are shown.", kMostListings));
    }
  }

  Investigation& result_;
  bool with_views_;
};

// Keeps the first of those that are alike.
template <class Row>
void drop_repeats(std::vector<Row>& rows, const auto& key_of) {
  std::set<std::string> seen;
  std::erase_if(rows, [&](const Row& row) { return !seen.insert(key_of(row)).second; });
}

}  // namespace

Investigation investigate(const std::vector<std::string>& inputs,
                          formats::ThreadTraceInputs thread_traces, bool with_views) {
  Investigation result{.inputs = inputs};
  Investigator investigator(result, with_views);
  for (const std::string& path : inputs) {
    if (formats::holds_workload(path)) {
      investigator.add_workload(path);
      continue;
    }
    const bool has_waves = exists(path) && formats::holds_thread_trace(path);
    if (has_waves) thread_traces.paths.push_back(path);
    if (!has_waves || is_readable_as_trace(path)) result.traces.push_back(path);
  }
  if (!result.traces.empty()) investigator.add_traces();
  if (!thread_traces.paths.empty()) investigator.add_thread_traces(thread_traces);
  rank_by_cost(result.findings);
  drop_repeats(result.findings, [](const Finding& finding) {
    return finding.subject + "\n" +
           (finding.rule == "costly-wait" ? finding.evidence : finding.title);
  });
  drop_repeats(result.notes, [](const std::string& note) { return note; });
  return result;
}

}  // namespace waveprof::analysis
