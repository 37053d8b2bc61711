#include "analysis/findings/investigation.h"

#include <algorithm>
#include <set>

#include "analysis/digest/timeline_sink.h"
#include "analysis/findings/counter_rules.h"
#include "analysis/findings/instruction_rules.h"
#include "analysis/findings/kernel_load.h"
#include "analysis/metrics/study.h"
#include "base/error.h"
#include "base/kernel_name.h"
#include "base/text.h"
#include "formats/threadtrace/decoded_trace.h"
#include "model/tee.h"
#include "trace/workload/kernel_detail.h"

namespace waveprof::analysis {
namespace {

constexpr size_t kMostKernels = 20;
constexpr size_t kMostListings = 12;
// A thread trace counts cycles; current GPUs run at about this rate.
constexpr double kCyclesPerNs = 2;

using formats::Content;

void append(auto& to, const auto& more) {
  to.insert(to.end(), more.begin(), more.end());
}

// Several traces, one after the other. The first can be summed up by itself on the way.
struct Traces : model::Source {
  std::vector<trace::Recording> parts;
  bool sums_up_first = false;
  std::optional<Summary> first_summary;

  void read(model::Catalog& catalog, model::Sink& sink) override {
    for (trace::Recording& part : parts) {
      if (!sums_up_first || first_summary) {
        part.read(catalog, sink);
        continue;
      }
      const std::unique_ptr<SummarySink> summary = make_summary_sink(catalog);
      model::Tee both({&sink, summary.get()});
      part.read(catalog, both);
      first_summary = summary->finish();
    }
  }

  // Only then are their kernels worth keeping.
  bool may_have_kernel_detail() const {
    return std::any_of(parts.begin(), parts.end(), [](const trace::Recording& part) {
      return std::any_of(part.files().begin(), part.files().end(),
                         [](const formats::Input& file) { return file.may_have_kernel_detail; });
    });
  }
};

// How long each kernel ran, by one input.
class KernelTimes {
 public:
  void add(std::string_view kernel, double ns) {
    of_kernel_[readable_kernel_name(kernel)] += ns;
    all_ns_ += ns;
  }

  // Gives it a gain from its share of its kernel, if that kernel is known.
  bool weigh(Finding& finding) const {
    const auto found = of_kernel_.find(readable_kernel_name(finding.subject));
    if (found == of_kernel_.end() || found->second == 0 || !finding.share_of_kernel) return false;
    finding.set_saving(*finding.share_of_kernel * found->second, all_ns_, Gain::Of::kKernelTime);
    return true;
  }

 private:
  std::map<std::string, double> of_kernel_;
  double all_ns_ = 0;
};

// By the counters of the first workload that has the kernel. Without any, all of it.
double most_saved_in(std::span<const metrics::Overview> workloads, const std::string& kernel) {
  const std::string name = readable_kernel_name(kernel);
  for (const metrics::Overview& workload : workloads) {
    for (const metrics::KernelVerdict& each : workload.kernels) {
      if (readable_kernel_name(each.name) == name) return most_saved_by_not_waiting(each);
    }
  }
  return 1;
}

class Investigator {
 public:
  Investigator(Investigation& result, bool with_views) : result_(result), with_views_(with_views) {}

  void add_traces(Traces& traces) {
    for (const trace::Recording& part : traces.parts) append(result_.traces, part.named_paths());
    TimelineSink timeline(result_.catalog);
    FlameGraphSink flame_graph;
    trace::KernelDetail detail(result_.catalog);
    std::vector<model::Sink*> sinks;
    if (traces.may_have_kernel_detail()) sinks.push_back(&detail);
    if (with_views_) sinks.insert(sinks.end(), {&timeline, &flame_graph});
    result_.diagnosis = diagnose(traces, result_.catalog, sinks);
    result_.timeline = timeline.finish(*result_.diagnosis);
    result_.flame_graphs = flame_graph.finish(result_.catalog, result_.timeline.steady);
    append(result_.notes, result_.diagnosis->summary.notes);
    append(result_.findings, result_.diagnosis->findings);
    for (const Timing& kernel : result_.diagnosis->summary.kernels) {
      in_traces_.add(kernel.name, static_cast<double>(kernel.durations.total));
    }
    for (trace::OpenWorkload& workload : detail.by_chip(join(result_.traces, ", "))) {
      // The timeline is still worth showing when the counters are of an unknown chip.
      try {
        add_workload(std::move(workload));
      } catch (const Error& error) {
        result_.notes.emplace_back(error.what());
      }
    }
  }

  metrics::Study add_workload(trace::OpenWorkload workload) {
    metrics::Study study = metrics::make_study(
        std::move(workload), {.samples = metrics::StudyOptions::Samples::kAlways});
    const std::string& path = study.workload.path;
    append(result_.notes, study.warnings);
    append(result_.notes, study.notes);
    if (study.rows.empty() && !study.workload.has_samples) fail("{} has no dispatches", path);
    if (study.has_metrics() && !study.rows.empty()) {
      const metrics::Overview& overview =
          result_.workloads.emplace_back(make_overview(study, kMostKernels));
      append(result_.findings, counter_findings(overview));
      if (!overview.kernels.empty() && !overview.kernels[0].has_bound()) {
        result_.notes.push_back(fmt::format(
            "what limits {} is not known; `waveprof analyze -p {}` says what is missing",
            brief_name(overview.kernels[0].name), path));
      }
    }
    KernelTimes& times = in_workloads_.emplace_back();
    for (const metrics::TopKernel& kernel : study.kernels) times.add(kernel.name, kernel.total);
    for (const metrics::KernelHotspots& kernel : find_hotspots(study)) {
      if (auto finding =
              find_stalled_instruction(kernel, most_saved_in(result_.workloads, kernel.name))) {
        if (!times.weigh(*finding)) finding->prediction.why_none = "its kernel's time is not known";
        result_.findings.push_back(std::move(*finding));
      }
      add_listing(kernel);
    }
    return study;
  }

  void add_thread_traces(const formats::ThreadTraceFiles& files) {
    const ThreadTraceAnalysis analysis =
        analyze_thread_traces(formats::decode_dispatches(files.dispatches));
    append(result_.notes, analysis.warnings);
    KernelTimes traced;
    for (const ThreadTraceSummary& dispatch : analysis.dispatches) {
      traced.add(subject_of(dispatch), static_cast<double>(dispatch.duration) / kCyclesPerNs);
    }
    for (const ThreadTraceSummary& dispatch : analysis.dispatches) {
      if (!dispatch.why_empty.empty()) result_.notes.push_back(dispatch.why_empty);
      const double most_saved = most_saved_in(result_.workloads, subject_of(dispatch));
      for (Finding& finding : find_costly_waits(dispatch, most_saved)) {
        // Only a few dispatches are traced, so any other input knows better how much it ran.
        const auto weighs = [&](const KernelTimes& times) { return times.weigh(finding); };
        if (!weighs(in_traces_) && std::ranges::none_of(in_workloads_, weighs) && !weighs(traced)) {
          finding.prediction.why_none = "its kernel's time is not known";
        }
        result_.findings.push_back(std::move(finding));
      }
      if (!dispatch.instructions.empty()) add_listing(dispatch);
    }
  }

 private:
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
  KernelTimes in_traces_;
  std::vector<KernelTimes> in_workloads_;
};

// Keeps the first of those that are alike.
template <class Row>
void drop_repeats(std::vector<Row>& rows, const auto& key_of) {
  std::set<std::string> seen;
  std::erase_if(rows, [&](const Row& row) { return !seen.insert(key_of(row)).second; });
}

}  // namespace

Investigation investigate(std::span<trace::Recording> recordings,
                          const InvestigationOptions& options) {
  Investigation result;
  Investigator investigator(result, options.with_views);
  const trace::Recording& first = recordings[0];
  const bool measures_workload = options.measures_first && first.has(Content::kWorkload);
  const bool measures_trace =
      options.measures_first && !measures_workload && first.has(Content::kEvents);
  result.first_run.name = first.name();
  Traces traces;
  std::vector<formats::ThreadTraceFiles> waves;
  for (trace::Recording& recording : recordings) {
    append(result.inputs, recording.named_paths());
    if (recording.has(Content::kEvents)) traces.parts.push_back(recording.traces());
    if (recording.has(Content::kWaves))
      waves.push_back(recording.thread_traces(options.traced_code));
    if (measures_workload && &recording == &first) {
      result.first_run = measure_run(investigator.add_workload(recording.as_workload()));
      continue;
    }
    for (trace::OpenWorkload& workload : recording.workloads())
      investigator.add_workload(std::move(workload));
  }
  traces.sums_up_first = measures_trace && traces.parts.size() > 1;
  if (!traces.parts.empty()) investigator.add_traces(traces);
  if (measures_trace) {
    result.first_run =
        measure_run(first.name(), traces.first_summary.value_or(result.diagnosis->summary));
  }
  for (const formats::ThreadTraceFiles& files : waves) investigator.add_thread_traces(files);
  const Predictor* predictor = result.diagnosis ? result.diagnosis->predictor.get() : nullptr;
  for (Finding& finding : result.findings) {
    if (predictor != nullptr && finding.share_of_kernel) predict_gain(*predictor, finding);
  }
  rank_by_cost(result.findings);
  drop_repeats(result.findings,
               [](const Finding& finding) { return finding.subject + "\n" + finding.title; });
  result.joint_gain = predict_joint_gain(predictor, result.findings);
  drop_repeats(result.notes, [](const std::string& note) { return note; });
  return result;
}

}  // namespace waveprof::analysis
