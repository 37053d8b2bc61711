#include "compat/systems/outputs.h"

#include <map>

#include "base/error.h"
#include "base/job.h"
#include "base/units.h"
#include "command/own_share.h"
#include "formats/perfetto/writer.h"
#include "formats/rocpd/writer.h"
#include "trace/select/omission_rule.h"

namespace waveprof::compat {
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

// A program that recorded nothing still gets its row in the call graphs.
void add_main_threads(model::Catalog& catalog) {
  for (const model::Process& process : catalog.all<model::Process>()) {
    catalog.add(model::Thread{catalog.id_of(process), process.pid});
  }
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

}  // namespace

SystemsFiles::SystemsFiles(SystemsOutputs outputs, const launch::Plan& plan)
    : outputs_(std::move(outputs)) {
  std::vector<std::string> counters;
  counters.reserve(plan.series.counters.size());
  for (const launch::CpuEvent& event : plan.series.counters) counters.push_back(event.name);
  outputs_.omissions.kept_series = counters;
  if (outputs_.any()) {
    read_own_share(plan.folder, {.omissions = outputs_.omissions}, store_.catalog, store_);
  } else {
    SeriesOnly series(store_);
    read_own_share(plan.folder, {}, store_.catalog, series);
  }
  pid_ = trace::first_process(store_.catalog).pid;
  outputs_.place.keys.set_process(static_cast<int>(pid_), job_place().rank);

  print_counter_totals(counters, store_);
  if (outputs_.call_graphs.wanted) {
    add_main_threads(store_.catalog);
    write_call_graphs(outputs_.call_graphs, counters, *this);
  }
  if (outputs_.gpu_counter_graphs) write_gpu_counter_graphs(outputs_.call_graphs, *this);
  if (!outputs_.perfetto_file.empty() || outputs_.rocpd) write_timelines();
}

void SystemsFiles::write_timelines() {
  const std::vector<formats::ProcessTrace> processes = formats::split_by_process(store_);
  if (!outputs_.perfetto_file.empty()) {
    const std::string file = path(outputs_.perfetto_file);
    formats::write_perfetto(processes, file, {outputs_.group_by_queue});
    written(file);
  }
  if (outputs_.rocpd) {
    const std::string file = path("rocpd.db");
    formats::write_rocpd(processes, file);
    written(file);
  }
}

std::string SystemsFiles::path(const std::string& name) const {
  std::string file = keys().expand(name);
  if (outputs_.numbered) {
    const int rank = job_place().rank;
    const size_t dot = file.find_last_of("./");
    const bool has_suffix = dot != std::string::npos && file[dot] == '.';
    file.insert(has_suffix ? dot : file.size(), fmt::format("-{}", rank >= 0 ? rank : pid_));
  }
  return file.starts_with('/') ? file : outputs_.place.path(file);
}

void SystemsFiles::written(const std::string& path) {
  written_.push_back(path);
  if (outputs_.names_files) inform("Outputting '{}'", path);
}

}  // namespace waveprof::compat
