// rocprof-sys-run and rocprof-sys-sample.
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/pattern.h"
#include "base/text.h"
#include "binary/patch/rewrite.h"
#include "command/command.h"
#include "compat/systems/run_flags.h"
#include "compat/systems/session.h"

namespace waveprof::compat {
namespace {

using Words = std::vector<std::string>;
using Origin = Settings::Origin;

// The tool that takes over then sees what the flags said.
void export_flags(const Settings& settings) {
  for (const Setting& setting : all_settings()) {
    if (setting.replaced_by.empty() && settings.origin(setting.name) == Origin::kFlag) {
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

class Run : public Command {
 public:
  void declare(Options& options) override {
    flags_.declare(options, amd_name == "rocprof-sys-sample");
    options.target_command(command_);
  }

  int run() override {
    if (command_.empty()) fail_usage("no program to run; put it after --");
    adopt_embedded_variables(command_[0]);
    const Settings settings = flags_.load();
    print_changes(settings);
    if (flags_.hsa_interrupt) setenv("HSA_ENABLE_INTERRUPT", flags_.hsa_interrupt->c_str(), 1);
    if (!settings.flag("ENABLED")) launch::become(command_);
    if (!flags_.launcher.empty()) hand_over(settings, launched_position(), amd_name);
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
