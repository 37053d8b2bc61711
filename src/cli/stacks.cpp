#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "launch/stacks/live_stacks.h"
#include "model/stacks_note.h"
#include "report/stacks_view.h"

namespace waveprof::cli {
namespace {

bool is_pid(const std::string& word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
}

class Stacks : public Command {
 public:
  void declare(Options& options) override {
    options.list("targets", targets_,
                 "Ids of running processes, or the capture of a job that hung or was killed");
    options.flag("--json", json_, "Print JSON, with every frame of every thread");
    options.flag("--full", in_full_, "Shorten no stack, name or path");
    options.flag("--interpreter", with_interpreter_,
                 "Of a running process, show the frames of Python's interpreter too");
  }

  int run() override {
    if (targets_.empty()) fail_usage("name a process or a capture: waveprof stacks PID");
    model::Catalog catalog;
    analysis::SceneLog log;
    std::ranges::any_of(targets_, is_pid) ? look_at_processes(catalog, log)
                                          : read_captures(catalog, log);
    const analysis::Scene scene = log.scene(catalog);
    if (scene.threads.empty()) {
      fail(
          "{} does not say where threads stood: only a job that was stalled, killed or "
          "interrupted at its end leaves that",
          join(targets_, ", "));
    }
    report::StacksResult result(scene, catalog);
    result.notes.insert(result.notes.begin(), catalog.notes().begin(), catalog.notes().end());
    std::erase(result.notes, model::kStacksNote);
    if (json_) {
      JsonWriter json = JsonWriter::to_stdout();
      report::write_stacks_json(json, result);
    } else {
      fmt::print("{}", report::stacks_text(result, in_full_));
    }
    return 0;
  }

 private:
  void look_at_processes(model::Catalog& catalog, model::Sink& sink) const {
    std::vector<uint32_t> pids;
    for (const std::string& word : targets_) {
      if (!is_pid(word)) fail_usage("give process ids or captures, not both");
      const uint64_t pid = parse_unsigned(word).value_or(UINT64_MAX);
      if (pid > INT32_MAX) fail("there is no running process {}", word);
      pids.push_back(pid);
    }
    launch::read_live_stacks(pids, with_interpreter_, catalog, sink);
  }

  void read_captures(model::Catalog& catalog, model::Sink& sink) const {
    if (with_interpreter_) {
      fail_usage("a capture has the frames that `record --python-frames` chose");
    }
    open_inputs(targets_).read(catalog, sink);
  }

  std::vector<std::string> targets_;
  bool json_ = false;
  bool in_full_ = false;
  bool with_interpreter_ = false;
};

const Registration<Stacks> kRegistration({"stacks",
                                          "Show what every thread of a live or hung job is doing"});

}  // namespace
}  // namespace waveprof::cli
