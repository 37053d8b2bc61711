// rocprof-sys-python.
#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "command/command.h"
#include "compat/systems/session.h"
#include "launch/python/tracing.h"

namespace waveprof::compat {
namespace {

using Words = Options::Words;

class Python : public Command {
 public:
  void declare(Options& options) override {
    options.value("-c,--config", config_file_, "Read settings").label("FILE");
    options.value("-s,--setup", tracing_.setup_file, "Run this first, untraced").label("FILE");
    options.flag("-b,--builtin", tracing_.only_marked,
                 "Trace only inside @profile and `with profile:`");
    options.toggle("--trace", timeline_, "Write a Perfetto timeline, also beside profiles");
    options.toggle("--trace-c", tracing_.c_calls, "Also trace calls of built-in functions");
    options.value("-v,--verbosity", tracing_.verbosity, "2 names each skipped function").label("N");
    options.flag("--record-parent", records_parent_, "").hidden();

    options.group("Names");
    const auto add_labels = [this](const Words& words) {
      tracing_.label.insert(tracing_.label.end(), words.begin(), words.end());
    };
    options.each("--label", 0, Options::kUnlimited, add_labels, "Add these to each function's name")
        .choices({"args", "file", "line"});
    options.toggle("-F,--full-filepath", tracing_.full_paths, "Add the file with its whole path");
    options.toggle("-a,--annotate-trace", tracing_.details,
                   "Give calls their file, line and sizes");

    options.group("Selection");
    const auto patterns = [&](const char* names, Words& list, const char* help) {
      options.list(names, list, help).label("REGEX...");
    };
    patterns("-R,--function-restrict", tracing_.functions.restrict_to, "Only these functions");
    patterns("-I,--function-include", tracing_.functions.include, "These despite any exclusion");
    patterns("-E,--function-exclude", tracing_.functions.exclude, "Not these, nor what they call");
    patterns("-MR,--module-restrict", tracing_.files.restrict_to, "Only functions of these files");
    patterns("-MI,--module-include", tracing_.files.include, "These files despite any exclusion");
    patterns("-ME,--module-exclude", tracing_.files.exclude, "Not functions of these files");
    options.epilogue(
        "COMMAND is a script, or -m and a module. $PYTHON_EXECUTABLE runs it (python3).");
    options.target_command(script_);
  }

  int run() override {
    if (script_.empty()) fail_usage("no script to run; put it after --");
    Settings settings;
    if (!config_file_.empty()) {
      const std::string others = environment(find_setting("CONFIG_FILE")->variable().c_str());
      settings.set("CONFIG_FILE", others.empty() ? config_file_ : others + ":" + config_file_);
    }
    if (timeline_) settings.set("TRACE", *timeline_ ? "on" : "off");
    settings.load();
    if (records_parent_) return record_parent(settings);

    const bool is_script = !script_[0].starts_with('-');
    if (is_script && !exists(script_[0])) {
      const std::string found = find_program(script_[0]);
      if (found.empty()) fail("there is no script {}", script_[0]);
      script_[0] = found;
    }
    const bool is_module = script_[0] == "-m" && script_.size() > 1;
    const std::string chosen = environment("PYTHON_EXECUTABLE");
    const std::string interpreter = chosen.empty() ? "python3" : chosen;
    // Outputs are named after the script.
    SystemsSession session(settings, is_script || is_module
                                         ? Words(script_.begin() + is_module, script_.end())
                                         : Words{interpreter});
    launch::Plan plan = session.plan();
    plan.command = script_;
    plan.command.insert(plan.command.begin(), interpreter);
    plan.python = tracing_;
    return session.record(plan).status;
  }

 private:
  // For python/rocprofsys/recorder.py, which reads the agent's settings from our stdout and sends
  // SIGINT when it has finished.
  int record_parent(const Settings& settings) const {
    const auto hand_over = [](const launch::Variables& variables) {
      std::string block;
      for (const auto& [name, value] : variables)
        block += fmt::format("{}={}{}", name, value, '\0');
      write_all(STDOUT_FILENO, fmt::format("{}\n{}", block.size(), block), "the script");
      dup2(STDERR_FILENO, STDOUT_FILENO);
    };
    SystemsSession session(settings, script_);
    const launch::Plan plan = session.plan();
    launch::record_attached(plan, getppid(), 0, hand_over, [] {});
    return session.conclude(plan, {}).status;
  }

  launch::PythonTracing tracing_;
  std::string config_file_;
  std::optional<bool> timeline_;
  bool records_parent_ = false;
  Words script_;
};

const Registration<Python> kRegistration({"",
                                          "Trace a Python script's calls",
                                          {"rocprof-sys-python"}});

}  // namespace
}  // namespace waveprof::compat
