#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/causal/flags.h"
#include "cli/causal/series.h"
#include "command/command.h"
#include "launch/causal/locations.h"
#include "launch/sampling.h"
#include "launch/series/cpu_events.h"
#include "launch/settings/path_keys.h"

namespace waveprof::cli {
namespace {

// A fifth of AMD's draws are baselines.
constexpr std::string_view kAmdSpeedups = "0,0,0,0,0-100";

struct Run {
  launch::Settings settings;
  launch::CausalOptions options;
};

std::string config_text(const Run& run) {
  launch::Settings settings = run.settings;
  std::vector<std::string> speedups;
  speedups.reserve(run.options.speedups.size());
  for (const uint32_t percent : run.options.speedups) speedups.push_back(std::to_string(percent));
  settings.set("CAUSAL_FIXED_SPEEDUP", join(speedups, ","));
  std::string text;
  for (const launch::Setting& setting : launch::all_settings()) {
    if (setting.section != "causal" || !settings.given(setting.name)) continue;
    text += fmt::format("{} = {}\n", setting.variable(), settings.text(setting.name));
  }
  return text;
}

class Causal : public Command {
 public:
  void declare(Options& options) override {
    flags_.declare(options);
    options.target_command(command_);
  }

  int run() override {
    if (command_.empty()) fail_usage("no program to run; put it after --");
    if (flags_.iterations == 0) fail_usage("--iterations must be at least 1");
    if (amd_name.empty()) flags_.settings.set_default("OUTPUT_PATH", "waveprof-%tag%-experiments");
    if (!flags_.no_defaults) {
      flags_.settings.set_default("TIME_OUTPUT", "false");
      flags_.settings.set_default("USE_KOKKOSP", "true");
    }
    const std::vector<Run> runs = plan_runs();
    const launch::Settings& settings = runs[0].settings;
    const launch::Plan plan = plan_of(settings);
    const launch::PathKeys keys(command_, &settings);
    CausalSeries series(
        launch::output_path(settings, keys, "causal/" + settings.text("CAUSAL_FILE")),
        settings.flag("CAUSAL_FILE_RESET"));
    int status = 0;
    const size_t total = runs.size() * flags_.iterations;
    for (size_t number = 0; number < total; ++number) {
      const Run& run = runs[number % runs.size()];
      announce(run, number, total);
      const launch::Outcome outcome = series.run(plan, run.options);
      status = outcome.status;
      if (status == 0 && !outcome.interrupted) continue;
      warn("stopping after run {} of {}, whose status is {}", number + 1, total, status);
      break;
    }
    series.report();
    return status;
  }

 private:
  // An end-to-end run has one experiment, so each of its speed-ups is a run of its own.
  std::vector<Run> plan_runs() const {
    std::vector<Run> runs;
    for (const launch::Settings& settings : flags_.combinations()) {
      launch::CausalOptions options =
          causal_options(settings, amd_name.empty() ? CausalSeries::kSpeedups : kAmdSpeedups);
      if (!flags_.launcher.empty()) {
        std::replace(options.binaries.include.begin(), options.binaries.include.end(),
                     std::string(options.kMainProgram), flags_.launcher);
      }
      const launch::CausalLocations patterns_are_checked(options);
      const bool draws_one = !amd_name.empty() && !settings.given("CAUSAL_FIXED_SPEEDUP");
      if (!options.end_to_end || draws_one) {
        runs.push_back({settings, options});
        continue;
      }
      for (const uint32_t percent : options.speedups) {
        runs.emplace_back(Run{settings, options}).options.speedups = {percent};
      }
    }
    return runs;
  }

  launch::Plan plan_of(const launch::Settings& settings) const {
    launch::Plan plan{.command = command_, .sample_hz = flags_.sample_hz};
    plan.environment = settings.exports();
    launch::add_sampling(plan, {});
    const std::string& backend = settings.text("CAUSAL_BACKEND");
    if (backend == "timer") plan.environment["WAVEPROF_SAMPLE_TICKS_ONLY"] = "1";
    if (backend == "perf" && launch::usable_cpu_events({"perf::TASK-CLOCK"}).empty()) {
      fail("the perf backend is not available here; use auto or timer");
    }
    if (settings.flag("USE_KOKKOSP") && environment("KOKKOS_TOOLS_LIBS").empty()) {
      plan.environment["KOKKOS_TOOLS_LIBS"] = launch::collector_library("causal");
    }
    return plan;
  }

  void announce(const Run& run, size_t number, size_t total) const {
    const std::string text = config_text(run);
    if (!flags_.config_folder.empty()) {
      write_file(join_path(flags_.config_folder, fmt::format("causal-{}.cfg", number)), text);
    }
    if (run.settings.integer("VERBOSE") < 1 && !run.settings.flag("DEBUG")) return;
    inform("run {} of {}: {}", number + 1, total, replace_all(trim(text), "\n", "; "));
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
