#include "analysis/findings/diagnosis.h"

#include <algorithm>

#include "analysis/findings/findings_table.h"
#include "analysis/findings/hang_rule.h"
#include "analysis/findings/memory_rules.h"
#include "analysis/findings/rules.h"
#include "model/tee.h"

namespace waveprof::analysis {
namespace {

std::vector<const WorkLane*> gpu_lanes(const WorkLog& log) {
  std::vector<const WorkLane*> lanes;
  for (const WorkLane& lane : log.lanes) {
    if (!log.is_on_cpu() && !lane.work.empty()) lanes.push_back(&lane);
  }
  std::ranges::sort(lanes, {}, &WorkLane::device);
  return lanes;
}

// Inputs may be of different runs, so this is the longest process's time.
uint64_t run_ns(const Summary& summary) {
  uint64_t longest_ns = 0;
  for (const ProcessUse& process : summary.processes) {
    longest_ns = std::max(longest_ns, process.duration_ns().value_or(0));
  }
  return std::min(longest_ns, summary.recorded_ns());
}

class StoredTrace : public model::Source {
 public:
  explicit StoredTrace(const model::Trace& trace) : trace_(trace) {}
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
  const auto shared_log = std::make_shared<WorkLog>(catalog, SIZE_MAX);
  WorkLog& log = *shared_log;
  const std::unique_ptr<SummarySink> summary = make_summary_sink(catalog, &log);
  Activity activity(catalog, log.calls);
  others.push_back(summary.get());
  others.push_back(&activity);
  SceneLog scene_log;
  others.push_back(&scene_log);
  model::Tee tee(std::move(others));
  source.read(catalog, tee);

  activity.sort();
  const bool is_disturbed = std::ranges::count(activity.is_disturbed, 1) > 0;
  if (is_disturbed) {
    catalog.add_note(
        "idle time is not judged where counters or PC samples were collected, as that "
        "stops the GPU around each kernel");
  }
  if (const std::string reason = log.why_gaps_mislead(); !reason.empty()) {
    std::ranges::fill(activity.is_disturbed, 1);
    catalog.add_note("idle time is not judged: " + reason);
  }
  Diagnosis diagnosis{.summary = summary->finish(), .log = shared_log};
  const SteadyState steady(log, diagnosis.findings);
  // The rules judge the steady state, and the page shows the whole run.
  IdleGaps gaps = explain_idle_gaps(activity, log.labels, steady.lanes);
  diagnosis.idle = explain_whole_run(activity, log.labels, gpu_lanes(log), gaps);
  if (!steady.lanes.empty()) {
    find_operator_problems(steady, gaps);
    find_idle_problems(steady, activity, gaps);
    find_exposed_communication(steady);
    find_launch_shape_problems(steady, activity);
    find_page_migration(steady);
    find_kernel_limits(steady);
    find_throttled_clock(steady);
    find_slow_steps(steady, activity, diagnosis.findings);
    diagnosis.verdict = describe_nearness_to_roofs(steady);
  }
  find_late_step(log, activity, diagnosis.findings);
  find_host_problems(activity, diagnosis.summary, diagnosis.findings);
  find_memory_problems(diagnosis.summary, diagnosis.findings);
  const auto scene = std::make_shared<Scene>(scene_log.scene(catalog));
  if (!scene->threads.empty()) diagnosis.scene = scene;
  if (auto hang = find_hang(*scene, catalog)) diagnosis.findings.push_back(*hang);
  rank_by_cost(diagnosis.findings);  // so that the time at stake decides between equal gains
  const auto predictor =
      steady.steps > 0 ? summary->step_predictor
                       : std::make_shared<Predictor>(log, steady.lanes, run_ns(diagnosis.summary));
  if (is_disturbed) predictor->refuse("collecting counters or PC samples changed the timeline");
  const size_t gpus = std::max<size_t>(steady.lanes.size(), 1);
  predict_gains(*predictor, diagnosis.findings, 1.0 * steady.window_ns / gpus);
  diagnosis.predictor = predictor;
  rank_by_cost(diagnosis.findings);
  return diagnosis;
}

Diagnosis diagnose(model::Trace& trace) {
  StoredTrace stored(trace);
  return diagnose(stored, trace.catalog);
}

}  // namespace waveprof::analysis
