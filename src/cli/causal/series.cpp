#include "cli/causal/series.h"

#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/causal/experiment_files.h"
#include "report/causal_view.h"

namespace waveprof::cli {

CausalSeries::CausalSeries(std::string stem, bool reset) : stem_(std::move(stem)), reset_(reset) {
  if (!reset) formats::check_experiment_files(stem_);
}

void CausalSeries::add(const model::CausalRun& run) {
  formats::save_experiments(stem_, run, reset_ && runs_.empty());
  runs_.push_back(run);
}

std::string CausalSeries::why_no_prediction() const {
  const auto none_has = [&](auto member) {
    return std::all_of(runs_.begin(), runs_.end(),
                       [&](const model::CausalRun& run) { return (run.*member).empty(); });
  };
  if (none_has(&model::CausalRun::locations)) {
    return "no sample fell within the scope; line mode and source scopes need a build with -g";
  }
  if (none_has(&model::CausalRun::experiments)) {
    return "no experiment saw progress; mark it with WAVEPROF_PROGRESS from <waveprof/causal.h>, "
           "or time whole runs with --end-to-end";
  }
  return "it takes experiments at 0% and at another speed-up; run for longer, or repeat with -n";
}

void CausalSeries::report() const {
  const std::vector<analysis::CausalPrediction> predictions = analysis::predict(runs_);
  write_file(stem_ + ".predictions.json", report::causal_json(predictions));
  if (predictions.empty()) warn("there is no prediction: {}", why_no_prediction());
  size_t experiments = 0;
  for (const model::CausalRun& run : runs_) experiments += run.experiments.size();
  fmt::print(stderr, "{}\n{} experiments saved in {}.coz and .json\n",
             report::causal_text(predictions), experiments, printable(stem_));
}

}  // namespace waveprof::cli
