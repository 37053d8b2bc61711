#include "formats/rocprof_csv/pivot.h"

#include "base/error.h"
#include "base/text.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "trace/passes/counter_pivot.h"
#include "trace/passes/join.h"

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
    trace::Recording inputs = open_inputs(chosen_paths(), {}, trace::Purpose::kExport);
    if (verbose_) inform("reading {}", inputs.name());
    model::Trace described;
    trace::CounterPivot pivot(described.catalog);
    inputs.read(described.catalog, pivot);
    const trace::Join joined = trace::join_passes(
        pivot.passes([&](const model::Kernel& kernel) { return pivot.is_counted(kernel); }));
    if (joined.dispatches.rows.empty()) fail("there are no counters in {}", join(paths_, ", "));
    for (const std::string& note : joined.notes) warn("{}", note);
    if (write_pivot(joined.dispatches, pivot.kernels(), described, output_, keep_agent_prefix_))
      inform("some dispatches are alike in several processes; Process_Id tells them apart");
    return 0;
  }

 private:
  // Of a folder with counter files, AMD's script reads only those.
  std::vector<std::string> chosen_paths() const {
    std::vector<std::string> chosen;
    for (const std::string& path : paths_) {
      const formats::CounterFiles found =
          is_folder(path) ? formats::find_counter_files(path) : formats::CounterFiles();
      if (found.left_out > 0) {
        warn("{} counter files in {} are in no pmc_N or pass_N folder, and are left out",
             found.left_out, path);
      }
      chosen.insert(chosen.end(), found.paths.begin(), found.paths.end());
      if (found.paths.empty()) chosen.push_back(path);
    }
    return chosen;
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
