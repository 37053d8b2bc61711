#include "formats/causal/experiment_files.h"

#include <fcntl.h>
#include <simdjson.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/json_writer.h"
#include "base/replacement.h"
#include "base/text.h"
#include "formats/io/input_file.h"

namespace waveprof::formats {
namespace {

// The files are replaced, not written in place, so it is their folder that is locked.
class FolderLock {
 public:
  explicit FolderLock(const std::string& folder) {
    make_folders(folder);
    descriptor_ = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    flock(descriptor_, LOCK_EX);
  }
  ~FolderLock() { close(descriptor_); }

 private:
  int descriptor_;
};

std::string coz_lines(const model::CausalRun& run) {
  std::string text = fmt::format("startup\ttime={}\n", run.started_unix_ns);
  for (const model::CausalExperiment& experiment : run.experiments) {
    text += fmt::format(
        "experiment\tselected={}\tspeedup={:.2f}\tduration={}\tselected-samples={}\n",
        printable(run.locations[experiment.location].name), experiment.speedup_percent / 100.0,
        experiment.duration_ns(), experiment.selected_samples);
    for (const model::CausalProgress& point : experiment.progress) {
      const std::string name = printable(point.name);
      if (point.arrivals + point.departures > 0) {
        text +=
            fmt::format("latency-point\tname={}\tarrivals={}\tdepartures={}\tdifference={:.4f}\n",
                        name, point.arrivals, point.departures, point.mean_in_flight);
      }
      if (point.visits > 0) {
        text += fmt::format("throughput-point\tname={}\tdelta={}\n", name, point.visits);
      }
    }
  }
  text += fmt::format("runtime\ttime={}\n", run.runtime_ns);
  for (const model::CausalLocation& location : run.locations) {
    if (location.samples == 0) continue;
    text +=
        fmt::format("samples\tlocation={}\tcount={}\n", printable(location.name), location.samples);
  }
  return text;
}

void write_info(JsonWriter& json, const model::CausalLocation& location) {
  json.key("info").begin_object();
  json.field("address", location.address);
  json.field("line", location.line);
  json.field("file", location.file);
  json.field("func", location.function);
  json.field("dfunc", location.function);
  json.field("module", location.module);
  json.key("dwarf_info").begin_array();
  if (location.is_line) {
    json.begin_object();
    json.field("file", location.file);
    json.field("line", location.line);
    json.end_object();
  }
  json.end_array();
  json.end_object();
}

void write_experiment(JsonWriter& json, const model::CausalRun& run,
                      const model::CausalExperiment& experiment) {
  const model::CausalLocation& location = run.locations[experiment.location];
  json.begin_object();
  json.field("index", &experiment - run.experiments.data() + 1);
  json.field("virtual_speedup", experiment.speedup_percent);
  json.field("sampling_period", run.sampling_period_ns);
  json.field("start_time", experiment.start);
  json.field("end_time", experiment.end);
  json.field("experiment_time", experiment.end - experiment.start);
  json.field("duration", experiment.duration_ns());
  json.field("selected", experiment.selected_samples);
  json.field("sample_delay", run.sampling_period_ns * experiment.speedup_percent / 100);
  json.field("total_delay", experiment.delay_ns);
  json.key("selection").begin_object();
  json.field("address", location.address);
  // AMD's viewer takes 0 here to mean a line experiment.
  json.field("symbol_address", location.is_line ? 0 : location.address);
  write_info(json, location);
  json.end_object();
  json.key("progress_points").objects(experiment.progress, [&](const model::CausalProgress& point) {
    json.field("name", point.name);
    json.field("delta", point.visits);
    json.field("arrival", point.arrivals);
    json.field("departure", point.departures);
    json.field("mean_in_flight", point.mean_in_flight);
  });
  json.end_object();
}

void write_record(JsonWriter& json, const model::CausalRun& run) {
  json.begin_object();
  json.field("startup_time", run.started_unix_ns);
  json.field("runtime", run.runtime_ns);
  json.key("experiments").array(run.experiments, [&](const model::CausalExperiment& experiment) {
    write_experiment(json, run, experiment);
  });
  json.key("samples").begin_array();
  for (const model::CausalLocation& location : run.locations) {
    if (location.samples == 0) continue;
    json.begin_object();
    json.field("count", location.samples);
    json.field("location", location.name);
    write_info(json, location);
    json.end_object();
  }
  json.end_array();
  json.end_object();
}

std::vector<std::string> saved_records(const std::string& path) {
  const std::string text = exists(path) ? read_input(path) : "";
  if (trim(text).empty()) return {};
  simdjson::dom::parser parser;
  simdjson::dom::array records;
  if (const auto error = parser.parse(text).at_pointer("/rocprofsys/causal/records").get(records)) {
    fail("cannot add experiments to {}, which is not a file of them ({}); --reset replaces it",
         path, simdjson::error_message(error));
  }
  std::vector<std::string> saved;
  for (const simdjson::dom::element record : records) saved.push_back(simdjson::minify(record));
  return saved;
}

}  // namespace

void check_experiment_files(const std::string& stem) {
  saved_records(stem + ".json");
}

void save_experiments(const std::string& stem, const model::CausalRun& run, bool reset) {
  const FolderLock lock(parent_folder(stem));
  std::string text;
  JsonWriter json([&](std::string_view piece) { text += piece; });
  json.begin_object();
  json.key("rocprofsys").begin_object();
  json.key("causal").begin_object();
  json.key("records").begin_array();
  if (!reset) {
    for (const std::string& record : saved_records(stem + ".json")) json.raw(record);
  }
  write_record(json, run);
  json.end_array();
  for (int open_objects = 3; open_objects > 0; --open_objects) json.end_object();
  // They are added to, or the user has asked to start again.
  write_file(allow_replacing(stem + ".json"), text);

  std::string coz = !reset && exists(stem + ".coz") ? read_input(stem + ".coz") : "";
  if (!coz.empty() && !coz.ends_with('\n')) coz += '\n';
  write_file(allow_replacing(stem + ".coz"), coz + coz_lines(run));
}

}  // namespace waveprof::formats
