// rocprof-sys-run and rocprof-sys-sample.
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/pattern.h"
#include "base/text.h"
#include "binary/patch/rewrite.h"
#include "command/command.h"
#include "compat/systems/run_flags.h"
#include "compat/systems/session.h"

namespace waveprof::compat {
namespace {

using Words = std::vector<std::string>;

// The tool that takes over then sees what the flags and the preset said.
void export_flags(const Settings& settings) {
  for (const Setting& setting : all_settings()) {
    if (setting.replaced_by.empty() && settings.asked_for(setting.name)) {
      setenv(setting.variable().c_str(), settings.text(setting.name).c_str(), 1);
    }
  }
}

// The defaults that `instrument -o` built into a rewritten program.
void adopt_embedded_variables(const std::string& program) {
  for (const std::string& pair : binary::patch::embedded_environment(find_program(program))) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) continue;
    setenv(pair.substr(0, equals).c_str(), pair.c_str() + equals + 1, 0);
  }
}

void print_changes(const Settings& settings) {
  if (settings.integer("VERBOSE") < 1 && !settings.flag("DEBUG")) return;
  for (const Setting& setting : all_settings()) {
    if (!setting.replaced_by.empty() || !settings.given(setting.name)) continue;
    const std::string name =
        settings.flag("DEBUG") ? settings.where(setting.name) : setting.variable();
    fmt::print(stderr, "ROCPROFSYS: {}={}\n", printable(name),
               printable(settings.text(setting.name)));
  }
}

// A process that is no rank of a job passes every filter.
bool names_this_rank(const Settings& settings, const char* filter) {
  int64_t rank = job_place().rank;
  if (const std::string& variable = settings.text("RANK_FILTER_ID"); !variable.empty())
    rank = parse_integer(environment(variable.c_str())).value_or(rank);
  return rank < 0 || settings.indexes(filter).contains(static_cast<uint32_t>(rank));
}

class Run : public Command {
 public:
  void declare(Options& options) override {
    flags_.declare(options, amd_name == "rocprof-sys-sample");
    options.target_command(command_);
  }

  int run() override {
    if (const std::string answer = flags_.presets.answer(); !answer.empty()) {
      fmt::print("{}", answer);
      return 0;
    }
    if (flags_.presets.wants_export()) {
      flags_.presets.export_config(flags_.load());
      return 0;
    }
    if (command_.empty()) fail_usage("no program to run; put it after --");
    adopt_embedded_variables(command_[0]);
    Settings settings = flags_.load();
    const bool is_rank = flags_.launcher.empty();
    if (is_rank && !names_this_rank(settings, "RANK_FILTER_LOGS")) settings.set("VERBOSE", "-1");
    print_changes(settings);
    if (flags_.hsa_interrupt) setenv("HSA_ENABLE_INTERRUPT", flags_.hsa_interrupt->c_str(), 1);
    if (!settings.flag("ENABLED")) launch::become(command_);
    if (!flags_.launcher.empty()) hand_over(settings, launched_position(), amd_name);
    if (!names_this_rank(settings, "RANK_FILTER_OUTPUT")) launch::become(command_);
    if (settings.flag("USE_CAUSAL") || settings.text("MODE") == "causal") {
      hand_over(settings, 0, "rocprof-sys-causal");
    }
    SystemsSession session(settings, command_);
    return session.record(session.plan()).status;
  }

 private:
  size_t launched_position() const {
    const Pattern pattern(flags_.launcher);
    for (size_t i = 1; i < command_.size(); ++i) {
      if (pattern.found_in(command_[i])) return i;
    }
    fail_usage("--launcher: no argument of {} matches '{}'", command_[0], flags_.launcher);
  }

  // Runs the command with `tool` put before its word at `position`.
  [[noreturn]] void hand_over(const Settings& settings, size_t position, const std::string& tool) {
    Words inserted{installed_path("lib/waveprof/compat/bin/" + tool), "--"};
    // Not every launcher passes the environment on to other machines.
    if (position > 0) {
      for (const Setting& setting : all_settings()) {
        if (!setting.replaced_by.empty() || !settings.asked_for(setting.name)) continue;
        inserted.insert(inserted.begin(), setting.variable() + "=" + settings.text(setting.name));
      }
      inserted.insert(inserted.begin(), "env");
    } else {
      export_flags(settings);
    }
    command_.insert(command_.begin() + position, inserted.begin(), inserted.end());
    launch::become(command_);
  }

  RunFlags flags_;
  Words command_;
};

const Registration<Run> kRegistration({"",
                                       "Record a program's timeline, profiles and series",
                                       {"rocprof-sys-run", "rocprof-sys-sample"}});

}  // namespace
}  // namespace waveprof::compat
