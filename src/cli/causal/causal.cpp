#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/causal/flags.h"
#include "cli/causal/series.h"
#include "command/command.h"
#include "launch/causal/experimenter.h"
#include "launch/causal/locations.h"
#include "launch/passes.h"

namespace waveprof::cli {
namespace {

using compat::CausalRequest;

// A fifth of AMD's draws are baselines.
constexpr std::string_view kAmdSpeedups = "0,0,0,0,0-100";

class Causal : public Command {
 public:
  void declare(Options& options) override {
    flags_.declare(options);
    options.target_command(command_);
  }

  int run() override {
    if (command_.empty()) fail_usage("no program to run; put it after --");
    if (flags_.iterations == 0) fail_usage("--iterations must be at least 1");
    const std::vector<CausalRequest> runs = plan_runs();
    const CausalRequest& first = runs[0];
    const TemporaryFolder scratch;
    const launch::Plan common = plan_of(first, join_path(scratch.path(), "capture"));
    CausalSeries series(first.place.path("causal/" + first.file), first.reset);

    const auto run_at = [&runs](size_t index) { return runs[index % runs.size()]; };
    std::shared_ptr<const model::CausalRun> result;
    launch::Passes passes{.count = runs.size() * flags_.iterations, .quiet = !first.verbose};
    passes.plan_of = [&](size_t index) {
      save_config(run_at(index), index);
      launch::Plan plan = common;
      result = launch::add_experiments(plan, run_at(index).options, series.runs());
      return plan;
    };
    passes.describe = [&](size_t index) {
      return replace_all(trim(compat::causal_config(run_at(index))), "\n", "; ");
    };
    passes.keep = [&](size_t /*index*/) { series.add(*result); };
    const int status = launch::run_passes(passes).status;
    series.report();
    return status;
  }

 private:
  CausalRequest defaults_and_settings() const {
    CausalRequest request{.kokkos_progress = !flags_.no_defaults,
                          .place = {.folder = amd_name.empty() ? "waveprof-%tag%-experiments"
                                                               : "rocprofsys-%tag%-output",
                                    .dated = flags_.no_defaults}};
    compat::apply_causal_settings(flags_.config_files, command_, request);
    return request;
  }

  // An end-to-end run has one experiment, so each of its speed-ups is a run of its own.
  std::vector<CausalRequest> plan_runs() const {
    std::vector<CausalRequest> runs;
    for (CausalRequest run : flags_.combinations(defaults_and_settings())) {
      launch::CausalOptions& options = run.options;
      const bool draws_one = !amd_name.empty() && options.speedups.empty();
      if (options.speedups.empty()) {
        options.speedups =
            launch::parse_speedups(amd_name.empty() ? CausalSeries::kSpeedups : kAmdSpeedups);
      }
      if (!flags_.launcher.empty()) {
        std::replace(options.binaries.include.begin(), options.binaries.include.end(),
                     std::string(options.kMainProgram), flags_.launcher);
      }
      const launch::CausalLocations patterns_are_checked(options);
      if (!options.end_to_end || draws_one) {
        runs.push_back(run);
        continue;
      }
      for (const uint32_t percent : options.speedups) {
        runs.emplace_back(run).options.speedups = {percent};
      }
    }
    return runs;
  }

  // A timeline with artificial delays in it would only mislead, so the capture is not kept.
  launch::Plan plan_of(const CausalRequest& request, const std::string& scratch) const {
    using Backend = CausalRequest::Backend;
    if (request.backend == Backend::kPerf &&
        launch::usable_cpu_events({"perf::TASK-CLOCK"}).empty()) {
      fail("the perf backend is not available here; use auto or timer");
    }
    return {
        .command = command_,
        .folder = scratch,
        .overwrite = true,
        .tracing = launch::Tracing::none(),
        .sampling = {.cpu_hz = flags_.sample_hz, .ticks_only = request.backend == Backend::kTimer},
        .runtimes = {.kokkos_progress = request.kokkos_progress},
        .environment = request.environment};
  }

  void save_config(const CausalRequest& run, size_t index) const {
    if (flags_.config_folder.empty()) return;
    write_file(join_path(flags_.config_folder, fmt::format("causal-{}.cfg", index)),
               compat::causal_config(run));
  }

  CausalCommandFlags flags_;
  std::vector<std::string> command_;
};

const Registration<Causal> kRegistration(
    {"causal",
     "Predict what speeding up each function or line would gain",
     {"rocprof-sys-causal"}});

}  // namespace
}  // namespace waveprof::cli
