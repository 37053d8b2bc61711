#include "base/error.h"
#include "base/files.h"
#include "cli/causal/series.h"
#include "command/flag_group.h"
#include "launch/causal/experimenter.h"

namespace waveprof::cli {
namespace {

class CausalFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& amd_name) override {
    if (!amd_name.empty()) return;
    options.group("Causal experiments");
    options
        .value("--causal", mode_,
               "Instead of sampling, predict what speeding up each function or line would gain; "
               "`waveprof causal` has more options")
        .choices({"function", "line"});
  }

  void prepare(launch::Plan& plan) override {
    if (mode_.empty()) return;
    if (plan.command.empty()) fail_usage("--causal needs a program to run; put it after --");
    const launch::CausalOptions options{
        .by_line = mode_ == "line", .speedups = launch::parse_speedups(CausalSeries::kSpeedups)};
    result_ = launch::add_experiments(plan, options, {});
  }

  void finished(const launch::Plan& plan) override {
    if (result_ == nullptr) return;
    CausalSeries series(join_path(plan.folder, "causal/experiments"), !plan.append);
    series.add(*result_);
    series.report();
  }

 private:
  std::string mode_;
  std::shared_ptr<const model::CausalRun> result_;
};

const FlagGroupRegistration<CausalFlags> kRegistration(22);

}  // namespace
}  // namespace waveprof::cli
