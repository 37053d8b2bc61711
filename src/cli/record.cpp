#include <algorithm>
#include <utility>

#include "base/error.h"
#include "cli/record/recorded_summary.h"
#include "command/command.h"
#include "command/flag_group.h"
#include "command/version.h"
#include "compat/rocprofv3/job_file.h"

namespace waveprof::cli {
namespace {

int run_named(std::string_view name, const std::string& amd_name, const Options::Words& arguments) {
  const auto command = std::find_if(commands().begin(), commands().end(),
                                    [&](const CommandInfo& info) { return info.name == name; });
  return run_command(*command, amd_name, arguments);
}

class Record : public Command {
 public:
  void declare(Options& options) override {
    options_ = &options;
    options.flag("-q,--quiet", quiet_, "Print no summary");
    options.value("-i,--input", job_file_, "Take flags and counters from a text, YAML or JSON file")
        .label("FILE");
    if (!amd_name.empty()) {
      options.flag("-v", version_, "Print the version");
      options.flag("--doctor", doctor_, "Say what works on this machine");
    }
    flags_.declare(options, amd_name);
  }

  int run() override {
    if (!amd_name.empty() && options_->arguments().empty())
      return run_named("record", amd_name, {"--help"});
    if (doctor_) return run_named("doctor", "", {});
    if (version_) {
      fmt::print("{}", version_line());
      return 0;
    }
    if (!job_file_.empty()) return run_jobs();
    if (quiet_ || !amd_name.empty()) return flags_.run().status;
    RecordedSummary summary;
    const launch::Outcome outcome = flags_.run(summary.reader());
    summary.print(flags_.plan.folder);
    return outcome.status;
  }

 private:
  int run_jobs() const {
    // Each job is run by this command again, with the typed flags other than -i.
    static bool is_running_jobs = false;
    if (std::exchange(is_running_jobs, true)) fail_usage("-i cannot be joined to other letters");
    const Options::Words& program = flags_.plan.command;
    Options::Words typed(options_->arguments().begin(),
                         options_->arguments().end() - program.size());
    std::erase(typed, "--");
    const auto takes_list = [this](const std::string& flag) { return options_->takes_list(flag); };
    for (Options::Words words : compat::expand_job_file(job_file_, typed, takes_list)) {
      words.emplace_back("--");
      words.insert(words.end(), program.begin(), program.end());
      try {
        if (const int status = run_named("record", amd_name, words)) return status;
      } catch (const UsageError& error) {
        fail_usage("with the flags of {}: {}", job_file_, error.what());
      }
    }
    return 0;
  }

  const Options* options_ = nullptr;
  RecordFlags flags_;
  std::string job_file_;
  bool quiet_ = false;
  bool version_ = false;
  bool doctor_ = false;
};

const Registration<Record> kRegistration({"record",
                                          "Run a program and record where its time goes",
                                          {"rocprofv3"}});

}  // namespace
}  // namespace waveprof::cli
