#include "formats/rocprof_csv/pivot.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"
#include "formats/export.h"
#include "formats/input.h"

namespace waveprof::cli {
namespace {

class Pivot : public Command {
 public:
  void declare(Options& options) override {
    options
        .list("inputs", paths_, "counter_collection.csv files, folders of passes, or any recording")
        .label("INPUT");
    options.list("-i,--input", paths_, "The same, as an option").label("INPUT");
    options.value("-o,--output", output_, "The CSV file to write (default: stdout)").label("FILE");
    options.toggle("--retain-agent-prefix", keep_agent_prefix_, "Write 'Agent 2', not 2");
    options.flag("-v,--verbose", verbose_, "List the files that are read");
    options.flag("-d,--debug", verbose_, "The same").hidden();
  }

  int run() override {
    if (paths_.empty()) fail_usage("name at least one file or folder to read");
    const TemporaryFolder converted;
    std::vector<std::string> csv_paths;
    std::vector<std::string> other_paths;
    for (const std::string& path : paths_) (is_csv(path) ? csv_paths : other_paths).push_back(path);
    if (!other_paths.empty()) {
      formats::Inputs inputs(other_paths);
      inputs.protect_from(output_);
      model::Trace trace;
      inputs.read(trace.catalog, trace);
      formats::export_files(formats::split_by_process(trace), formats::Format::kCsv,
                            join_path(converted.path(), "out"));
      csv_paths.push_back(converted.path());
    }
    const std::vector<std::string> files = formats::find_counter_files(csv_paths);
    if (files.empty()) fail("there are no counters in {}", join(paths_, ", "));
    if (verbose_) inform("reading {}", join(files, ", "));
    formats::pivot_counters(files, output_, keep_agent_prefix_);
    return 0;
  }

 private:
  static bool is_csv(const std::string& path) {
    if (is_folder(path)) {
      const std::vector<std::string> files = list_files_under(path);
      return std::any_of(files.begin(), files.end(), [](const std::string& file) {
        return formats::without_compression_suffix(file).ends_with("counter_collection.csv");
      });
    }
    return formats::recognise(path).csv_kind == formats::CsvKind::kCounters;
  }

  std::vector<std::string> paths_;
  std::string output_ = "/dev/stdout";
  bool keep_agent_prefix_ = false;
  bool verbose_ = false;
};

const Registration<Pivot> kRegistration(
    {"pivot", "Write counters with a row for each dispatch, joining passes"});

}  // namespace
}  // namespace waveprof::cli
