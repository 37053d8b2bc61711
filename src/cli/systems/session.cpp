#include "cli/systems/session.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "cli/instrument/coverage_files.h"
#include "cli/systems/outputs.h"
#include "launch/settings/collectors.h"
#include "launch/settings/windows.h"

namespace waveprof::cli {

SystemsSession::SystemsSession(launch::Settings settings, std::vector<std::string> command)
    : settings_(std::move(settings)), command_(std::move(command)), keys_(command_, &settings_) {}

std::string SystemsSession::output_path(const std::string& name) const {
  return launch::output_path(settings_, keys_, name);
}

// The ranks of a job share one capture, so that they can be analysed together.
std::string SystemsSession::capture_folder() const {
  const bool is_own = settings_.flag("USE_PID") && job_place().rank < 0;
  return output_path(is_own ? fmt::format("capture-{}", getpid()) : "capture");
}

launch::Plan SystemsSession::plan() {
  launch::Plan plan;
  plan.command = command_;
  plan.folder = capture_folder();
  plan.overwrite = true;
  plan.staging = keys_.expand(settings_.text("TMPDIR"));
  plan.sample_hz = 0;
  plan.off_cpu = false;
  plan.environment = settings_.exports();
  launch::add_gpu_tracing(settings_, plan);
  launch::add_stack_sampling(settings_, plan);
  launch::add_windows(settings_, plan);
  launch::add_runtimes(settings_, plan);
  counters_ = launch::add_series(settings_, plan);
  return plan;
}

launch::Outcome SystemsSession::record(const launch::Plan& plan) {
  if (settings_.flag("DEBUG")) {
    for (const auto& [name, value] : launch::target_variables(plan)) inform("{}={}", name, value);
  }
  launch::Outcome outcome = launch::record(plan);
  try {
    write_outputs(plan);
  } catch (const Error& error) {
    print_diagnostic("error: ", fmt::format("{}; the capture is in {}", error.what(), plan.folder));
    if (outcome.status == 0) outcome.status = 1;
  }
  return outcome;
}

void SystemsSession::write_outputs(const launch::Plan& plan) {
  write_systems_outputs({settings_, keys_, plan, counters_});
  write_coverage_files(plan.folder, [this](const std::string& name) { return output_path(name); });
  if (settings_.integer("VERBOSE") >= 0) {
    inform("'waveprof summary {}' sums this run up", plan.folder);
  }
}

}  // namespace waveprof::cli
