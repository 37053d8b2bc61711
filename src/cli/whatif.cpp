#include <cmath>

#include "analysis/findings/diagnosis.h"
#include "analysis/replay/what_if.h"
#include "base/error.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "command/loss_warnings.h"
#include "report/findings_view.h"
#include "report/terminal.h"

namespace waveprof::cli {
namespace {

using Of = analysis::SpeedUp::Of;

analysis::SpeedUp parse_speed_up(Of of, const std::string& word) {
  const size_t equals = word.rfind('=');
  if (equals == std::string::npos || equals == 0) {
    fail_usage("expected NAME=FACTOR, such as gemm=2, but found '{}'", word);
  }
  analysis::SpeedUp speed_up{of, word.substr(0, equals)};
  std::string factor = word.substr(equals + 1);
  if (factor.ends_with('x')) factor.pop_back();
  parse_word(factor, speed_up.factor);
  if (!(speed_up.factor > 0)) fail_usage("the factor in '{}' must be above 0", word);
  return speed_up;
}

class WhatIf : public Command {
 public:
  void declare(Options& options) override {
    declare_inputs(options, paths_);
    options.flag("--json", json_, "Print JSON");
    options.group("Changes, which are made together");
    const auto declare_speed_up = [&](const char* flag, Of of, const char* help) {
      const auto add = [this, of](const Options::Words& words) {
        what_if_.speed_ups.push_back(parse_speed_up(of, words[0]));
      };
      options.each(flag, 1, 1, add, help).label("NAME=FACTOR");
    };
    declare_speed_up("--kernel", Of::kKernel,
                     "Kernels with this in their name run so many times as fast; repeatable");
    declare_speed_up("--operator", Of::kOperator, "The same for an operator's work on the GPU");
    declare_speed_up("--module", Of::kModule, "The same for a module, by its path or its type");
    options.flag("--no-launch-cost", what_if_.has_no_launch_cost,
                 "All work is launched as cheaply as from a graph");
    options.flag("--overlap-communication", what_if_.overlaps_communication,
                 "Collectives run beside the other work, and nothing waits for them");
    options.value("--on-gpu", what_if_.gpu, "It runs on another GPU, such as B200 or MI300X")
        .label("NAME");
    declare_selection(options, selection_);
  }

  int run() override {
    if (what_if_.speed_ups.empty() && !what_if_.has_no_launch_cost &&
        !what_if_.overlaps_communication && what_if_.gpu.empty()) {
      fail_usage("name a change, as in: waveprof whatif CAPTURE --kernel gemm=2");
    }
    trace::Recording inputs = open_inputs(paths_, selection_);
    model::Catalog catalog;
    const analysis::Diagnosis diagnosis = analysis::diagnose(inputs, catalog);
    if (diagnosis.log->is_on_cpu()) {
      fail("{} has no work on a GPU; for host code, use `waveprof causal`", inputs.name());
    }
    warn_of_losses(catalog);
    const analysis::NamedChange named = analysis::change_for(what_if_, *diagnosis.log);
    const analysis::Prediction prediction = diagnosis.predictor->predict(named.change);
    json_ ? print_json(named, prediction) : print_text(named, prediction);
    return 0;
  }

 private:
  static void print_json(const analysis::NamedChange& named,
                         const analysis::Prediction& prediction) {
    JsonWriter json = JsonWriter::to_stdout();
    json.begin_object();
    json.key("changes").values(named.parts);
    report::write_gain_fields(json, prediction);
    json.key("notes").values(named.notes);
    json.end_object();
  }

  static void print_text(const analysis::NamedChange& named,
                         const analysis::Prediction& prediction) {
    const size_t width = report::terminal_width();
    for (const std::string& part : named.parts) {
      fmt::print("{}",
                 report::wrap((&part == named.parts.data() ? "If " : "and ") + part, 0, width));
    }
    fmt::print("{}", report::wrap(prediction.sentence(), 2, width));
    for (const std::string& note : named.notes) {
      fmt::print("{}", report::wrap("Note: " + note, 0, width));
    }
  }

  std::vector<std::string> paths_;
  trace::Selection selection_;
  analysis::WhatIf what_if_;
  bool json_ = false;
};

const Registration<WhatIf> kRegistration({"whatif",
                                          "Predict what a change that you name would gain"});

}  // namespace
}  // namespace waveprof::cli
