#include "analysis/findings/diagnosis.h"

#include <algorithm>

#include "analysis/findings/findings_table.h"
#include "analysis/findings/rules.h"
#include "base/parallel.h"
#include "model/shared_names.h"
#include "model/tee.h"
#include "trace/link/linker.h"

namespace waveprof::analysis {
namespace {

// Work that queues hides an offset between the clocks, so a small share of early work is enough.
bool clocks_disagree(const WorkLog& log) {
  uint64_t work = 0;
  for (const WorkLane& lane : log.lanes) work += lane.work.size();
  return trace::count_of_early_work(log.labels.catalog()) * 100 > work;
}

std::vector<const WorkLane*> gpu_lanes(const WorkLog& log) {
  std::vector<const WorkLane*> lanes;
  for (const WorkLane& lane : log.lanes) {
    if (!log.is_on_cpu() && !lane.work.empty()) lanes.push_back(&lane);
  }
  std::ranges::sort(lanes, {}, &WorkLane::device);
  return lanes;
}

class Replay : public model::Source {
 public:
  explicit Replay(const model::Trace& trace) : trace_(trace) {}
  void read(model::Catalog& /*catalog*/, model::Sink& sink) override { trace_.replay(sink); }

 private:
  const model::Trace& trace_;
};

}  // namespace

std::vector<model::ResultTable> Diagnosis::tables() const {
  std::vector<model::ResultTable> all = summary.tables();
  all.push_back(findings_table(findings));
  return all;
}

Diagnosis diagnose(model::Source& source, model::Catalog& catalog,
                   std::vector<model::Sink*> others) {
  WorkLog log(catalog, SIZE_MAX);
  const std::unique_ptr<SummarySink> summary = make_summary_sink(catalog, &log);
  Activity activity(catalog);
  others.push_back(summary.get());
  others.push_back(&activity);
  model::Tee tee(std::move(others));
  source.read(catalog, tee);

  activity.sort();
  if (std::count(activity.is_disturbed.begin(), activity.is_disturbed.end(), 1) > 0) {
    catalog.add_note(
        "idle time is not judged where counters or PC samples were collected, as that "
        "stops the GPU around each kernel");
  }
  const auto judge_no_idle_time = [&](std::string_view reason) {
    std::fill(activity.is_disturbed.begin(), activity.is_disturbed.end(), 1);
    catalog.add_note("idle time is not judged: " + std::string(reason));
  };
  const auto has_lost = [&](std::string_view name) {
    return std::ranges::count(catalog.losses(), name, &model::Loss::name) > 0;
  };
  if (clocks_disagree(log)) {
    judge_no_idle_time(
        "GPU work starts before its launch, so the clocks of the host and the GPU disagree");
  } else if (has_lost(model::kUnseenGraphs)) {
    judge_no_idle_time("the GPU may have been running graphs that it launched itself");
  } else if (has_lost(model::kKernelsWithoutCounters)) {
    judge_no_idle_time("the kernels whose counters were lost are missing");
  }
  Diagnosis diagnosis{summary->finish()};
  const SteadyState steady(log, diagnosis.findings);
  // The rules judge the steady state, and the page shows the whole run.
  const std::vector<const WorkLane*> all_lanes = gpu_lanes(log);
  IdleGaps gaps;
  const auto explain = [&](size_t part) {
    if (part == 0) {
      gaps = explain_idle_gaps(activity, log.labels, steady.lanes, &WorkLane::steady);
    } else {
      diagnosis.idle =
          explain_idle_gaps(activity, log.labels, all_lanes, &WorkLane::recorded).devices;
    }
  };
  parallel_for(2, explain);
  if (!steady.lanes.empty()) {
    find_operator_problems(steady, gaps);
    find_idle_problems(steady, activity, gaps);
    find_exposed_communication(steady);
    find_launch_shape_problems(steady, activity);
    find_slow_steps(steady, activity, diagnosis.findings);
    diagnosis.verdict = describe_nearness_to_roofs(steady);
  }
  find_host_problems(activity, diagnosis.summary, diagnosis.findings);
  rank_by_cost(diagnosis.findings);
  return diagnosis;
}

Diagnosis diagnose(model::Trace& trace) {
  Replay replay(trace);
  return diagnose(replay, trace.catalog);
}

}  // namespace waveprof::analysis
