#include "base/error.h"
#include "base/replacement.h"
#include "cli/report_page.h"
#include "cli/thread_trace_flags.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "report/findings_view.h"
#include "report/html/page.h"
#include "report/terminal.h"
#include "report/top_rows.h"

namespace waveprof::cli {
namespace {

constexpr size_t kFindingsShown = 5;

class Report : public Command {
 public:
  void declare(Options& options) override {
    options.list("inputs", inputs_, "Captures, other profilers' traces, workloads, thread traces");
    options.list("-i,--input", inputs_, "The same").label("INPUT");
    options.value("-o,--output", output_, "The HTML file to write (default: report.html)")
        .label("FILE");
    options.flag("--json", json_, "Print the findings as JSON; writes a page only with -o");
    options.value("--top", rows_, "How many findings to print (default: 5, and all in JSON)")
        .label("N");
    options.list("--base", base_, "Earlier runs to compare the first input with").label("INPUT");
    declare_traced_code(options, thread_traces_);
    declare_selection(options, selection_);
  }

  int run() override {
    if (inputs_.empty()) fail_usage("name what to report on: waveprof report CAPTURE");
    if (output_.empty() && !json_) output_ = "report.html";
    if (output_.empty() && !base_.empty()) fail_usage("--base is for the page; use diff --json");
    std::vector<trace::Recording> recordings = open();
    check_replaceable(output_);
    analysis::Investigation found =
        analysis::investigate(recordings, {thread_traces_, !output_.empty(), !base_.empty()});
    if (!output_.empty()) write_report_page(output_, found, base_, selection_);
    if (json_) {
      JsonWriter json = JsonWriter::to_stdout();
      const size_t count = found.findings.size();
      if (rows_ != 0 && count > rows_) found.findings.resize(rows_);
      json.begin_object();
      report::write_finding_fields(json, found);
      if (rows_ != 0) report::write_omitted_rows(json, {{"findings", count}}, rows_);
      json.end_object();
    } else {
      const std::string text = report::findings_text(
          found.findings, rows_ != 0 ? rows_ : kFindingsShown, found.joint_gain);
      const char* nothing =
          found.notes.empty() ? "Nothing stands out.\n" : "No findings; mind the notes.\n";
      fmt::print("{}", text.empty() ? nothing : text.substr(1));
      if (text.empty() && !found.verdict().empty())
        fmt::print("{}", report::wrap(found.verdict(), 0, report::terminal_width()));
      std::fflush(stdout);
      for (const std::string& note : found.notes) inform("note: {}", note);
    }
    if (!output_.empty()) inform("wrote {}", output_);
    return 0;
  }

 private:
  // The input that is compared is opened by itself.
  std::vector<trace::Recording> open() const {
    const auto rest = base_.empty() ? inputs_.end() : inputs_.begin() + 1;
    std::vector<trace::Recording> recordings;
    for (const std::vector<std::string>& paths :
         {std::vector(inputs_.begin(), rest), std::vector(rest, inputs_.end())}) {
      if (paths.empty()) continue;
      recordings.push_back(open_inputs(paths, selection_, trace::Purpose::kEverything));
    }
    return recordings;
  }

  trace::Selection selection_;
  std::vector<std::string> inputs_;
  std::vector<std::string> base_;
  formats::ThreadTraceInputs thread_traces_;
  std::string output_;
  uint32_t rows_ = 0;
  bool json_ = false;
};

const Registration<Report> kRegistration({"report",
                                          "Say what to fix, and write it all as one HTML page"});

}  // namespace
}  // namespace waveprof::cli
