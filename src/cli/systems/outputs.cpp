#include "cli/systems/outputs.h"

#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/capture.h"
#include "formats/capture/symbolizer.h"
#include "formats/perfetto/writer.h"
#include "formats/rocpd/writer.h"
#include "launch/settings/config_file.h"
#include "launch/settings/narrowing.h"
#include "trace/linked_source.h"

namespace waveprof::cli {
namespace {

// Counter totals need nothing but the series, however large the capture is.
class SeriesOnly : public model::Sink {
 public:
  explicit SeriesOnly(model::Trace& trace) : trace_(trace) {}
  bool wants(model::Table table) const override { return table == model::Table::kSeriesPoints; }
  void on_series_points(std::span<const model::SeriesPoint> rows) override { trace_.deliver(rows); }

 private:
  model::Trace& trace_;
};

void read_own_parts(const std::string& folder, model::Catalog& catalog, model::Sink& sink) {
  capture::Capture capture(folder, formats::make_capture_symbolizer());
  capture.keep_launches_of(job_place().rank);
  trace::LinkedSource(capture).read(catalog, sink);
}

// The process that the launcher started is the first to begin.
model::Process first_process(const model::Catalog& catalog) {
  model::Process first{};
  for (const model::Process& process : catalog.all<model::Process>()) {
    if (first.start == 0 || (process.start != 0 && process.start < first.start)) first = process;
  }
  return first;
}

// A program that recorded nothing still gets its row in the profiles.
void add_main_threads(model::Catalog& catalog) {
  for (const model::Process& process : catalog.all<model::Process>()) {
    catalog.add(model::Thread{catalog.id_of(process), process.pid});
  }
}

void write_timelines(const launch::Settings& settings, model::Trace& trace, OutputFiles& files) {
  if (!settings.flag("TRACE") && !settings.flag("USE_ROCPD")) return;
  const std::vector<formats::ProcessTrace> processes = formats::split_by_process(trace);
  if (settings.flag("TRACE")) {
    const std::string path = files.path(settings.text("PERFETTO_FILE"));
    formats::write_perfetto(processes, path, {settings.flag("ROCM_GROUP_BY_QUEUE")});
    files.written(path);
  }
  if (settings.flag("USE_ROCPD")) {
    const std::string path = files.path("rocpd.db");
    formats::write_rocpd(processes, path);
    files.written(path);
  }
}

// It leaves out the environment, which holds secrets. As a config file it repeats the run.
void write_metadata(const OutputRequest& request, const model::Process& process,
                    OutputFiles& files) {
  std::vector<const launch::Setting*> chosen;
  for (const launch::Setting& setting : launch::all_settings()) {
    if (setting.replaced_by.empty() && setting.name != "CONFIG_FILE") chosen.push_back(&setting);
  }
  const std::string text = json_document([&](JsonWriter& json) {
    json.begin_object();
    json.key("rocprofiler-systems").begin_object();
    json.key("metadata").begin_object();
    json.key("info").begin_object();
    json.key("COMMAND").values(request.plan.command);
    json.field("HOSTNAME", host_name());
    json.field("PID", process.pid);
    json.field("PWD", absolute_path("."));
    json.field("HW_CONCURRENCY", sysconf(_SC_NPROCESSORS_ONLN));
    json.field("LAUNCH_TIME", request.keys.expand("%launch_time%"));
    json.field("CAPTURE", request.plan.folder);
    json.end_object();
    launch::write_settings_member({request.settings, chosen}, json);
    json.key("output").values(files.all());
    json.end_object();
    json.end_object();
    json.end_object();
  });
  const std::string path = files.path("metadata.json");
  write_file(path, text);
  files.written(path);
}

void print_counter_totals(const std::vector<std::string>& counters, const model::Trace& trace) {
  std::map<std::string_view, double> totals;
  for (const model::SeriesPoint& point : trace.series_points) {
    const model::Series& series = trace.catalog[point.series];
    double& total = totals[trace.catalog[series.name]];
    if (!is_set(series.thread)) total = std::max(total, point.value);
  }
  for (const std::string& name : counters) {
    inform("{}: {}", name, format_count(static_cast<uint64_t>(totals[name])));
  }
}

void report_gaps(const model::Catalog& catalog) {
  for (const model::Loss& loss : catalog.losses()) inform("{}: {}", loss.name, loss.count);
  for (const std::string& note : catalog.notes()) inform("{}", note);
}

void check_regions_closed(const model::Trace& trace) {
  for (const model::Span& span : trace.spans) {
    if (span.domain == model::Domain::kRange && span.flags == model::Span::kUnfinished) {
      fail("the region '{}' was pushed and never popped", trace.catalog[span.name]);
    }
  }
}

}  // namespace

std::string OutputFiles::path(const std::string& name) const {
  std::string numbered = request_.keys.expand(name);
  if (request_.settings.flag("USE_PID")) {
    const size_t dot = numbered.find_last_of("./");
    const bool has_suffix = dot != std::string::npos && numbered[dot] == '.';
    numbered.insert(has_suffix ? dot : numbered.size(), fmt::format("-{}", suffix_));
  }
  if (numbered.starts_with('/')) return numbered;
  return launch::output_path(request_.settings, request_.keys, numbered);
}

void OutputFiles::written(const std::string& path) {
  written_.push_back(path);
  if (request_.settings.integer("VERBOSE") >= 0) inform("Outputting '{}'", path);
}

bool asks_for_files(const launch::Settings& settings) {
  return settings.flag("TRACE") || settings.flag("PROFILE") || settings.flag("FLAT_PROFILE") ||
         settings.flag("USE_ROCPD");
}

void write_systems_outputs(OutputRequest request) {
  const launch::Settings& settings = request.settings;
  model::Trace trace;
  SeriesOnly series(trace);
  read_own_parts(request.plan.folder, trace.catalog,
                 asks_for_files(settings) ? static_cast<model::Sink&>(trace) : series);
  const model::Process first = first_process(trace.catalog);
  const int rank = job_place().rank;
  request.keys.set_process(first.pid, rank);
  OutputFiles files(request, rank >= 0 ? rank : static_cast<int>(first.pid));
  print_counter_totals(request.counters, trace);
  launch::narrow(settings, request.plan, first.start, trace);
  if (settings.flag("PROFILE") || settings.flag("FLAT_PROFILE")) {
    add_main_threads(trace.catalog);
    write_profiles(request, trace, files);
  }
  write_timelines(settings, trace, files);
  if (!request.metadata) return;
  write_metadata(request, first, files);
  report_gaps(trace.catalog);
  if (settings.flag("CI") && !settings.flag("CI_SKIP_PUSH_POP_CHECK")) check_regions_closed(trace);
}

}  // namespace waveprof::cli
