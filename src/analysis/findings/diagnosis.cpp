#include "analysis/findings/diagnosis.h"

#include <algorithm>

#include "analysis/findings/findings_table.h"
#include "analysis/findings/rules.h"
#include "model/tee.h"
#include "trace/link/linker.h"

namespace waveprof::analysis {
namespace {

// Work that queues hides an offset between the clocks, so a small share of early work is enough.
bool clocks_disagree(const Activity& activity) {
  uint64_t work = 0;
  for (const auto& of_device : activity.of_device) work += of_device.size();
  return trace::count_of_early_work(activity.catalog) * 100 > work;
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
  const std::unique_ptr<SummarySink> summary = make_summary_sink(catalog);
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
  if (clocks_disagree(activity)) {
    std::fill(activity.is_disturbed.begin(), activity.is_disturbed.end(), 1);
    catalog.add_note(
        "idle time is not judged: GPU work starts before its launch, so the clocks of "
        "the host and the GPU disagree");
  }
  const IdleGaps gaps = explain_idle_gaps(activity);
  Diagnosis diagnosis{summary->finish(), gaps.devices};
  find_idle_problems(activity, gaps, diagnosis.findings);
  find_launch_shape_problems(activity, diagnosis.summary, diagnosis.findings);
  find_host_problems(activity, diagnosis.summary, diagnosis.findings);
  rank_by_cost(diagnosis.findings);
  return diagnosis;
}

Diagnosis diagnose(model::Trace& trace) {
  Replay replay(trace);
  return diagnose(replay, trace.catalog);
}

}  // namespace waveprof::analysis
