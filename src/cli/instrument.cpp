#include <sys/stat.h>

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/replacement.h"
#include "base/text.h"
#include "base/variables.h"
#include "binary/patch/rewrite.h"
#include "cli/instrument/account.h"
#include "cli/record/recorded_summary.h"
#include "command/capture_flags.h"
#include "command/command.h"
#include "command/coverage_files.h"
#include "compat/systems/instrument_settings.h"
#include "compat/systems/session.h"
#include "launch/passes.h"

namespace waveprof::cli {
namespace {

// As a shell finds a program, or else as the loader finds a library.
std::string find_input(const std::string& name) {
  if (std::string program = find_program(name); !program.empty()) return program;
  if (exists(name)) return name;
  const std::string folders = environment(variable::kLdLibraryPath) + ':' +
                              installed_path("lib/waveprof/compat/lib") +
                              ":/usr/lib/x86_64-linux-gnu:/usr/lib64";
  for (const std::string_view folder : split(folders, ":")) {
    if (std::string path = join_path(folder, name); exists(path)) return path;
  }
  fail("cannot find {}: it is not a file, nor on PATH or LD_LIBRARY_PATH", name);
}

class Instrument : public Command {
 public:
  void declare(Options& options) override { flags_.declare(options, !amd_name.empty()); }

  int run() override {
    flags_.complete();
    input_ = flags_.pid ? launch::program_of(*flags_.pid) : find_input(flags_.command[0]);
    if (flags_.command.empty()) flags_.command = {input_};
    prepare_settings();
    InstrumentAccount account(flags_, !amd_name.empty(),
                              [this](const std::string& name) { return report_path(name); });
    try {
      const int status = instrument(account);
      account.write_log();
      return status;
    } catch (const Error& error) {
      account.print_last_entries();
      account.log(INT32_MAX, error.what());
      account.write_log();
      throw;
    }
  }

 private:
  void prepare_settings() {
    std::vector<std::string>& defaults = flags_.probes.environment;
    for (std::string& path : flags_.config_files) path = absolute_path(path);
    // A rewritten program takes these along, for rocprof-sys-run.
    if (!amd_name.empty() || flags_.output) {
      for (std::string& pair : compat::setting_variables({.config_files = flags_.config_files,
                                                          .mpi = flags_.mpi,
                                                          .sampling = flags_.samples_only,
                                                          .regions = flags_.regions})) {
        defaults.push_back(std::move(pair));
      }
    }
    for (const std::string& variable : defaults) {
      const size_t equals = variable.find('=');
      setenv(variable.substr(0, equals).c_str(), &variable[equals + 1], 0);
    }
    if (!flags_.output) defaults.clear();
    if (!amd_name.empty() || !flags_.config_files.empty()) {
      compat::Settings settings;
      settings.set_config_files(flags_.config_files);
      settings.load();
      // The reports on a rewritten program go into the folder that its runs will have.
      std::vector<std::string> named_after = flags_.command;
      if (const std::string copy = flags_.output.value_or(""); !copy.empty() && !is_folder(copy))
        named_after[0] = copy;
      session_.emplace(std::move(settings), named_after);
    }
    choose_default_folder(flags_.plan, input_);
  }

  std::string report_path(const std::string& name) const {
    if (name.starts_with('/')) return name;
    if (!flags_.report_folder.empty()) return join_path(flags_.report_folder, name);
    const std::string relative = join_path("instrumentation", name);
    return amd_name.empty() ? join_path(flags_.plan.folder, relative)
                            : session_->output_path(relative);
  }

  int instrument(InstrumentAccount& account) {
    const bool is_library =
        !flags_.force && binary::patch::is_library(binary::patch::open_instrumentable(input_));
    if (is_library && !flags_.output) {
      account.log(0, "Runtime instrumentation is not possible!");
      account.log(0, "Switching to binary rewrite mode and assuming '--simulate --all-functions'");
      flags_.output = "";
      flags_.simulate = flags_.all_functions = true;
    }
    const bool writes_reports = !amd_name.empty() || flags_.simulate ||
                                !flags_.report_folder.empty() || !flags_.report_formats.empty();
    flags_.probes.describe = writes_reports || !flags_.printed_lists.empty();
    flags_.probes.may_use_cache = !flags_.no_cache && !flags_.probes.describe && !flags_.output &&
                                  !flags_.logs_functions() && !flags_.warnings_are_errors;
    launch::Instrumenter instrumenter(input_, flags_.probes);
    if (!flags_.output && flags_.probes.describe) instrumenter.plan_dependencies();
    account.update(instrumenter);
    int status = 0;
    if (flags_.output && !flags_.simulate) {
      const std::string path = rewrite(instrumenter.program(), is_library);
      account.log(0, fmt::format("Wrote {}; {}", path,
                                 amd_name.empty() ? "'waveprof record' records its calls"
                                                  : "rocprof-sys-run records its calls"));
    } else if (!flags_.simulate) {
      status = record(instrumenter, account);
    }
    if (writes_reports) account.write_reports(instrumenter);
    return status;
  }

  std::string rewrite(const binary::patch::ModulePlan& plan, bool is_library) const {
    std::string path = *flags_.output;
    if (path.empty()) {
      path = file_name(input_);
      if (absolute_path(parent_folder(input_)) == absolute_path(".")) {
        path = is_library ? "instrumented/" + path : path + ".inst";
      }
    }
    if (is_folder(path)) path = join_path(path, file_name(input_));
    if (absolute_path(path) == plan.path) {
      fail("{} is the original, which is never changed; choose another name for the copy", path);
    }
    protect_input(input_);
    OutputFile file(path);
    file.write(binary::patch::rewrite(binary::ElfFile(input_), plan.image));
    struct stat original{};
    stat(input_.c_str(), &original);
    chmod(file.staging_path().c_str(), (original.st_mode | S_IWUSR) & ACCESSPERMS);
    file.commit();
    return path;
  }

  launch::Plan make_plan() {
    launch::Plan plan = session_ ? session_->plan() : flags_.plan;
    if (amd_name.empty()) {
      plan.folder = flags_.plan.folder;
      plan.overwrite = flags_.plan.overwrite;
      plan.append = flags_.plan.append;
      if (!flags_.plan.staging.empty()) plan.staging = flags_.plan.staging;
      plan.selected_regions |= flags_.plan.selected_regions;
      if (flags_.mpi) plan.runtimes.mpi = launch::Runtimes::Mpi::kEverywhere;
      if (flags_.samples_only && plan.sampling.cpu_hz == 0)
        plan.sampling.cpu_hz = flags_.plan.sampling.cpu_hz;
    }
    if (flags_.no_sampling) {
      plan.sampling.cpu_hz = 0;
      plan.sampling.off_cpu = false;
    }
    plan.command = flags_.command;
    if (find_program(plan.command[0]).empty()) plan.command[0] = join_path(".", input_);
    for (const std::string& library : flags_.libraries) {
      plan.preload.push_back(absolute_path(find_input(library)));
    }
    return plan;
  }

  int record(launch::Instrumenter& instrumenter, InstrumentAccount& account) {
    launch::Plan plan = make_plan();
    RecordedSummary summary;
    const bool summarizes = amd_name.empty() && !flags_.quiet;
    if (flags_.pid) {
      launch::instrument_on_attach(instrumenter, plan,
                                   {.pid = *flags_.pid, .seconds = flags_.seconds});
    } else {
      launch::instrument_at_launch(instrumenter, plan);
      plan.probes->init_functions = flags_.init_functions;
      plan.probes->fini_functions = flags_.fini_functions;
    }
    const launch::Outcome outcome = launch::run(plan, summarizes ? summary.reader() : nullptr);
    account.update(instrumenter);
    if (!amd_name.empty()) return session_->conclude(plan, outcome).status;
    if (summarizes) summary.print(plan.folder);
    launch::keep_status_through([&] { write_coverage_files(plan.folder); });
    return outcome.status;
  }

  InstrumentFlags flags_;
  std::string input_;
  std::optional<compat::SystemsSession> session_;  // when rocprof-sys's settings apply
};

const Registration<Instrument> kRegistration({"instrument",
                                              "Time or count every call in an unmodified program",
                                              {"rocprof-sys-instrument"}});

}  // namespace
}  // namespace waveprof::cli
