#include "analysis/findings/diagnosis.h"

#include <algorithm>

#include "analysis/findings/findings_table.h"
#include "analysis/findings/rules.h"
#include "model/tee.h"

namespace waveprof::analysis {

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
  const IdleGaps gaps = explain_idle_gaps(activity);
  if (std::count(activity.is_disturbed.begin(), activity.is_disturbed.end(), 1) > 0) {
    catalog.add_note(
        "idle time is not judged where counters or PC samples were collected, as that "
        "stops the GPU around each kernel");
  }
  Diagnosis diagnosis{summary->finish(), gaps.devices};
  find_idle_problems(activity, gaps, diagnosis.findings);
  find_launch_shape_problems(activity, diagnosis.summary, diagnosis.findings);
  find_host_problems(activity, diagnosis.summary, diagnosis.findings);
  rank_by_cost(diagnosis.findings);
  return diagnosis;
}

}  // namespace waveprof::analysis
