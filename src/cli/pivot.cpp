#include "formats/rocprof_csv/pivot.h"

#include "base/error.h"
#include "base/text.h"
#include "command/command.h"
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
    std::vector<formats::Input> csv_files;
    std::vector<std::string> other_paths;
    for (const std::string& path : paths_) {
      const std::vector<std::string> found = formats::find_counter_files({path});
      for (const std::string& file : found) {
        formats::Input input = formats::recognise(file);
        const bool is_counters = input.csv_kind == formats::CsvKind::kCounters;
        is_counters ? csv_files.push_back(std::move(input)) : other_paths.push_back(file);
      }
      if (found.empty()) other_paths.push_back(path);
    }
    std::vector<std::string> paths;
    paths.reserve(csv_files.size());
    for (const formats::Input& input : csv_files) paths.push_back(input.readable_path);
    protect(formats::Inputs(csv_files));
    const TemporaryFolder converted;
    if (!other_paths.empty()) convert(other_paths, paths.emplace_back(converted.path()));

    const std::vector<std::string> files = formats::find_counter_files(paths);
    if (files.empty()) fail("there are no counters in {}", join(paths_, ", "));
    if (verbose_) inform("reading {}", join(files, ", "));
    formats::pivot_counters(files, output_, keep_agent_prefix_);
    return 0;
  }

 private:
  void protect(const formats::Inputs& inputs) const {
    if (!output_.starts_with("/dev/")) inputs.protect_from(output_);
  }

  void convert(const std::vector<std::string>& paths, const std::string& folder) const {
    formats::Inputs inputs(paths);
    protect(inputs);
    model::Trace trace;
    inputs.read(trace.catalog, trace);
    formats::export_files(formats::split_by_process(trace), formats::Format::kCsv,
                          join_path(folder, "out"), {.statistics = false});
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
