#include "analysis/findings/diagnosis.h"

#include <algorithm>

#include "analysis/findings/rules.h"

namespace waveprof::analysis {
namespace {

class Tee : public model::Sink {
 public:
  explicit Tee(std::vector<model::Sink*> sinks) : sinks_(std::move(sinks)) {}

  bool wants(model::Table table) const override {
    return std::any_of(sinks_.begin(), sinks_.end(),
                       [&](const Sink* sink) { return sink->wants(table); });
  }

  void on_rows(model::Table table, const std::byte* rows, size_t count) override {
    for (Sink* sink : sinks_) sink->on_rows(table, rows, count);
  }

 private:
  std::vector<model::Sink*> sinks_;
};

}  // namespace

Diagnosis diagnose(model::Source& source, model::Catalog& catalog,
                   std::vector<model::Sink*> others) {
  const std::unique_ptr<SummarySink> summary = make_summary_sink(catalog);
  Activity activity(catalog);
  others.push_back(summary.get());
  others.push_back(&activity);
  Tee tee(std::move(others));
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
