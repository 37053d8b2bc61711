#include "analysis/summary/summary.h"

#include "base/error.h"
#include "capture/capture.h"
#include "cli/command.h"
#include "formats/capture/symbolizer.h"
#include "report/summary_view.h"

namespace waveprof::cli {
namespace {

class Summary : public Command {
 public:
  void declare(Options& options) override {
    options.value("input", input_, "A capture").required();
    options.flag("--json", json_, "Print JSON, with every row");
    options.value("--top", rows_, "Rows in each table (default: what fits a screen)").label("N");
  }

  int run() override {
    capture::Capture capture(input_, formats::make_capture_symbolizer());
    const analysis::Summary summary = analysis::summarize(capture);
    if (json_) {
      JsonWriter json = JsonWriter::to_stdout();
      json.begin_object();
      report::write_summary_fields(json, summary);
      json.end_object();
    } else {
      fmt::print("{}", report::summary_text(summary, rows_));
    }
    return 0;
  }

 private:
  std::string input_;
  bool json_ = false;
  uint32_t rows_ = 0;
};

const Registration<Summary> kRegistration({"summary", "Say where the time of a recording went"});

}  // namespace
}  // namespace waveprof::cli
