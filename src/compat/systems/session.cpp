#include "compat/systems/session.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/json_writer.h"
#include "base/secrets.h"
#include "base/text.h"
#include "command/coverage_files.h"
#include "compat/settings/config_file.h"
#include "compat/systems/translate.h"
#include "compat/systems/windows.h"
#include "launch/passes.h"

namespace waveprof::compat {
namespace {

// It leaves out the environment, which holds secrets. As a config file it repeats the run.
void write_metadata(const Settings& settings, const launch::Plan& plan, SystemsFiles& files) {
  std::vector<const Setting*> chosen;
  for (const Setting& setting : all_settings()) {
    if (setting.replaced_by.empty() && setting.name != "CONFIG_FILE") chosen.push_back(&setting);
  }
  const std::string text = json_document([&](JsonWriter& json) {
    json.begin_object();
    json.key("rocprofiler-systems").begin_object();
    json.key("metadata").begin_object();
    json.key("info").begin_object();
    json.key("COMMAND").values(without_secrets(plan.command));
    json.field("HOSTNAME", host_name());
    json.field("PID", files.pid());
    json.field("PWD", absolute_path("."));
    json.field("HW_CONCURRENCY", sysconf(_SC_NPROCESSORS_ONLN));
    json.field("LAUNCH_TIME", files.keys().expand("%launch_time%"));
    json.field("CAPTURE", plan.folder);
    json.end_object();
    write_settings_member({settings, chosen}, json);
    json.key("output").values(files.all());
    json.end_object();
    json.end_object();
    json.end_object();
  });
  const std::string path = files.path("metadata.json");
  write_file(path, text);
  files.written(path);
}

void report_gaps(const model::Catalog& catalog) {
  for (const model::Loss& loss : catalog.losses()) inform("{}: {}", loss.name, loss.count);
  for (const std::string& note : catalog.notes()) inform("{}", note);
}

// Otherwise a misspelt name would give empty files and no reason.
void report_unopened_regions(std::vector<std::string> names, const model::Trace& trace) {
  for (const model::Span& span : trace.spans) {
    if (names.empty()) break;
    if (span.domain == model::Domain::kRange) std::erase(names, trace.catalog[span.name]);
  }
  if (!names.empty()) warn("the output has no range named '{}'", join(names, "' or '"));
}

bool check_regions_closed(const model::Trace& trace) {
  for (const model::Span& span : trace.spans) {
    if (span.domain == model::Domain::kRange && span.flags == model::Span::kUnfinished) {
      print_diagnostic("error: ", fmt::format("the region '{}' was pushed and never popped",
                                              trace.catalog[span.name]));
      return false;
    }
  }
  return true;
}

}  // namespace

SystemsSession::SystemsSession(Settings settings, std::vector<std::string> command)
    : settings_(std::move(settings)),
      command_(std::move(command)),
      outputs_{.place = output_place(settings_, command_)} {}

std::string SystemsSession::output_path(const std::string& name) const {
  return outputs_.place.path(name);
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
  plan.staging = outputs_.place.keys.expand(settings_.text("TMPDIR"));
  plan.sampling = launch::StackSampling::none();
  set_gpu_tracing(settings_, plan);
  outputs_ = translate(settings_, outputs_.place, plan);
  add_readings(outputs_.call_graphs, plan);
  return plan;
}

launch::Outcome SystemsSession::record(const launch::Plan& plan) {
  if (settings_.flag("DEBUG")) {
    for (const auto& [name, value] : launch::target_variables(plan)) inform("{}={}", name, value);
  }
  return conclude(plan, launch::run(plan));
}

launch::Outcome SystemsSession::conclude(const launch::Plan& plan, launch::Outcome outcome) {
  launch::keep_status_through([&] {
    try {
      if (!write_outputs(plan) && outcome.status == 0) outcome.status = 1;
    } catch (const Error& error) {
      fail("{}; the capture is in {}", error.what(), plan.folder);
    }
  });
  return outcome;
}

bool SystemsSession::write_outputs(const launch::Plan& plan) {
  SystemsFiles files(outputs_, plan);
  write_metadata(settings_, plan, files);
  report_gaps(files.store().catalog);
  if (outputs_.any()) report_unopened_regions(region_names(settings_), files.store());
  const bool checks_regions = settings_.flag("CI") && !settings_.flag("CI_SKIP_PUSH_POP_CHECK");
  if (checks_regions && !check_regions_closed(files.store())) return false;
  write_coverage_files(plan.folder, [this](const std::string& name) { return output_path(name); });
  if (settings_.integer("VERBOSE") >= 0) {
    inform("'waveprof summary {}' sums this run up", plan.folder);
  }
  return true;
}

}  // namespace waveprof::compat
