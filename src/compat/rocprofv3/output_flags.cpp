// rocprofv3's flags for files and summaries. Under that name the capture is a step on the way: it
// is made in a hidden folder, and removed once the files have been written from it.
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/output_keys.h"
#include "base/text.h"
#include "base/variables.h"
#include "capture/raw_layout.h"
#include "command/flag_group.h"
#include "command/input_flags.h"
#include "compat/rocprofv3/run_outputs.h"
#include "launch/capture_folder.h"

namespace waveprof::compat {
namespace {

class OutputFlagGroup : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& amd_name) override {
    as_amd_ = !amd_name.empty();
    options.group("Files and tables");
    const auto add = [this](const Options::Words& words) {
      for (const std::string& word : words) add_formats(word, outputs_.formats);
    };
    options
        .each("-f,--output-format", 1, Options::kUnlimited, add,
              as_amd_ ? "What to write (default: rocpd)" : "What to write beside the capture")
        .label("{rocpd,csv,json,pftrace,otf2,folded}");
    options
        .value("-o,--output-file", prefix_, "The start of their names (default: %hostname%/%pid%)")
        .label("PREFIX");
    options.toggle("--output-config", outputs_.with_config, "Write the run's settings as JSON");
    options
        .value("--minimum-output-data", outputs_.least_kilobytes,
               "No files for processes with less")
        .label("KB");
    options.value("--pass-folder", outputs_.pass_folder, "For input files").hidden();
    options.value("--subfolder", subfolder_, "For input files").hidden();
    declare_layout(options, outputs_.layout);
    declare_kernel_names(options, outputs_.names);
    declare_summary(options);
  }

  void prepare(launch::Plan& plan) override {
    if (as_amd_) take_amd_defaults(plan);
    if (!prefix_.empty()) outputs_.prefix = prefix_;
    const bool traces = plan.tracing.any() || !launch::target_libraries(plan).empty();
    if (!traces && (outputs_.layout.statistics || outputs_.summary.wants_any())) {
      fail_usage("statistics and summaries need something to be traced, such as --kernel-trace");
    }
    if (!outputs_.wants_any() && (!prefix_.empty() || outputs_.names.changes_anything())) {
      warn("-o and the flags for kernel names apply to what -f, --stats and -S write");
    }
    if (plan.runtimes.kokkos && as_amd_) outputs_.names.rename_kernels = true;
    plan.tracing.ranges |= outputs_.names.rename_kernels;
    choose_folders(plan);
  }

  void finished(const launch::Plan& plan) override {
    if (!outputs_.wants_any()) return;
    if (!as_amd_) outputs_.folder = plan.folder;
    try {
      outputs_.write(plan);
    } catch (const Error& error) {
      fail("{}; the capture is kept in {}", error.what(), plan.folder);
    }
    if (as_amd_) remove_capture(plan.folder);
  }

 private:
  void declare_summary(Options& options) {
    report::RocprofSummaryChoice& summary = outputs_.summary;
    options.toggle("--stats", outputs_.layout.statistics,
                   "Write statistics for each kind of event as CSV");
    options.toggle("-S,--summary", summary.overall, "Print one table of all events");
    options.toggle("-D,--summary-per-domain", summary.per_domain, "Print a table for each kind");
    const auto add_groups = [&summary](const Options::Words& words) {
      for (const std::string& word : words) summary.groups.emplace_back(word);
    };
    options
        .each("--summary-groups", 1, Options::kUnlimited, add_groups,
              "Print a table of the kinds that match, such as 'HIP_API|KERNEL_DISPATCH'")
        .label("PATTERN");
    options
        .value("--summary-output-file", outputs_.summary_file,
               "stderr, stdout, or a name after the prefix")
        .label("NAME");
    options.value("-u,--summary-units", summary.unit, "Of those tables")
        .choices({"sec", "msec", "usec", "nsec"});
  }

  void take_amd_defaults(launch::Plan& plan) {
    if (plan.folder.empty()) plan.folder = environment(variable::kRocprofOutputPath);
    if (prefix_.empty()) prefix_ = environment(variable::kRocprofOutputFileName);
    if (outputs_.formats.empty())
      add_formats(environment(variable::kRocprofOutputFormat), outputs_.formats);
    if (outputs_.formats.empty()) outputs_.formats = {formats::Format::kRocpd};
    if (!outputs_.layout.agent_index) outputs_.layout.agent_index = formats::AgentIndex::kRelative;
  }

  void choose_folders(launch::Plan& plan) {
    if (!subfolder_.empty()) {
      if (plan.folder.empty() && !as_amd_ && !plan.command.empty()) {
        plan.folder = "waveprof-" + file_name(plan.command[0]);
      }
      plan.folder = join_path(plan.folder, subfolder_);
    }
    outputs_.folder = plan.folder;
    const OutputKeys keys(plan.command);
    plan.folder = keys.expand(plan.folder);
    if (!as_amd_) return;
    // The program's pid is not known yet, so the capture goes above any folder with a key.
    const std::string fixed = outputs_.folder.substr(0, outputs_.folder.find_first_of("%{$"));
    base_ = fixed == outputs_.folder ? fixed : fixed.substr(0, fixed.rfind('/') + 1);
    plan.folder = join_path(base_, keys.expand(".rocprofv3/%hostname%-%pid%"));
    plan.overwrite = !plan.append;
  }

  // Thread traces, code objects and what was decoded from them are outputs too.
  void remove_capture(const std::string& folder) const {
    for (const std::string& path : list_files_under(folder)) {
      if (path.ends_with(capture::kHeadSuffix))
        return warn("some processes still run; their records are in {}", folder);
    }
    for (const std::string& path : list_files_under(folder)) {
      if (path.ends_with(".part") || path.ends_with(capture::kLaunchSuffix)) continue;
      if (file_name(path) == launch::kGitIgnore) continue;
      const std::string kept = join_path(base_, path.substr(folder.size() + 1));
      make_folders(parent_folder(kept));
      move_file(path, kept);
    }
    remove_tree(folder);
    rmdir(parent_folder(folder).c_str());
  }

  bool as_amd_ = false;
  RunOutputs outputs_;
  std::string prefix_;
  std::string subfolder_;
  std::string base_;
};

// Last, since it removes the capture.
const FlagGroupRegistration<OutputFlagGroup> kRegistration(1000);

}  // namespace
}  // namespace waveprof::compat
