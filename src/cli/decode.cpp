#include "analysis/threadtrace/thread_trace.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/variables.h"
#include "cli/thread_trace_flags.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "formats/threadtrace/decoded_trace.h"
#include "report/threadtrace/thread_trace_view.h"
#include "threadtrace/other_library.h"

namespace waveprof::cli {
namespace {

class Decode : public Command {
 public:
  void declare(Options& options) override;
  int run() override;

 private:
  bool is_att_tool() const { return !amd_name.empty(); }
  void choose_outputs();
  formats::StreamDecoder choose_decoder() const;
  void write_code_alone(threadtrace::Program& program) const;
  void write(const formats::DecodedDispatch& dispatch) const;
  void print(const formats::DecodedTraces& traces) const;

  formats::ThreadTraceInputs inputs_;
  formats::ThreadTraceOutputs outputs_;
  std::optional<std::string> formats_;
  std::string counter_names_;
  std::string library_;
  uint64_t top_ = 10;
  bool hidden_latency_ = false;
  bool json_ = false;
};

void Decode::declare(Options& options) {
  options
      .list("paths", inputs_.paths, "Streams (.att), code objects, a code.json, or folders of them")
      .label(variable::kPath);
  options.list("-i,--input", inputs_.paths, "The same").hidden();
  declare_traced_code(options, inputs_);
  options.value("--lib", library_, "Decode with this librocprof-trace-decoder.so").label("SO");

  options.group("Files");
  options
      .value("-d,--output-directory,--dir", outputs_.folder,
             is_att_tool() ? "Where to write (default: beside the first input)"
                           : "Where to write; without this or --formats, nothing is written")
      .label("DIR");
  options
      .value("--formats", formats_,
             "Any of csv (statistics), json (viewer folder) and pftrace (default: csv,json)")
      .label("LIST");
  options.value("--base-name", inputs_.base_name, "Name the outputs ui_output_<NAME><dispatch>")
      .label("NAME");
  options
      .value("--counter-names", counter_names_, "The streamed counters, in order, for the viewer")
      .label("LIST");
  options.flag("--no-decode-markers", outputs_.raw_markers,
               "Give the viewer markers as they arrived, with no clock correction");
  if (is_att_tool()) return;

  options.group("Report");
  options.value("--top", top_, "Rows in each table; 0 for all (default: 10)").label("N");
  options.flag("--hidden-latency", hidden_latency_,
               "Estimate the cycles that overlap other work on the SIMD");
  options.flag("--json", json_, "Print the report as JSON, with all rows");
}

void Decode::choose_outputs() {
  if (inputs_.base_name.find('/') != std::string::npos) {
    fail_usage("--base-name cannot hold '/'; choose the folder with -d");
  }
  if (is_att_tool()) {
    const std::string first = absolute_path(inputs_.paths[0]);
    const std::string home = is_folder(first) ? first : parent_folder(first);
    if (inputs_.base_name.empty()) inputs_.base_name = file_name(home);
    outputs_.folder = outputs_.folder.empty() ? home : absolute_path(outputs_.folder);
  }
  for (const std::string_view name : split(counter_names_, ", "))
    outputs_.counter_names.emplace_back(name);
  if (!formats_) return;
  if (outputs_.folder.empty()) outputs_.folder = ".";
  outputs_.stats_csv = outputs_.viewer_folder = false;
  const std::string names = to_lower(*formats_);
  if (split(names, ", ").empty())
    fail_usage("--formats needs at least one of csv, json and pftrace");
  for (const std::string_view name : split(names, ", ")) {
    if (name == "csv") {
      outputs_.stats_csv = true;
    } else if (name == "json") {
      outputs_.viewer_folder = true;
    } else if (name == "pftrace" || name == "perfetto") {
      outputs_.perfetto = true;
    } else {
      fail_usage("unknown format '{}'; choose from csv, json and pftrace", name);
    }
  }
}

formats::StreamDecoder Decode::choose_decoder() const {
  formats::StreamDecoder decoder;
  if (is_att_tool() || !library_.empty())
    decoder.convention = threadtrace::Convention::kSplitMessages;
  // Our own library is the decoder that is built in, less the byte offsets in its warnings.
  const std::string own = installed_path("lib/waveprof/compat/lib/librocprof-trace-decoder.so");
  if (!library_.empty() && absolute_path(library_) != absolute_path(own)) {
    decoder.decode = threadtrace::load_other_library(library_);
  }
  return decoder;
}

void Decode::write_code_alone(threadtrace::Program& program) const {
  if (outputs_.folder.empty()) {
    fail("found no thread trace (.att); to write only the code's code.json, pass -d DIR");
  }
  formats::write_code_json({program.all_functions(), {}}, program, outputs_.folder);
  if (is_att_tool()) return fmt::print("{}\n", outputs_.folder);
  inform("found no thread trace; wrote {}", join_path(outputs_.folder, "code.json"));
}

void Decode::write(const formats::DecodedDispatch& dispatch) const {
  const std::vector<std::string> paths = formats::write_outputs(dispatch, outputs_);
  if (!is_att_tool()) return inform("wrote {}", join(paths, ", "));
  fmt::print("{}\n", outputs_.viewer_folder ? join_path(outputs_.folder, dispatch.name) : paths[0]);
  if (dispatch.totals.traced_waves == 0)
    inform("{}: {}", dispatch.name, analysis::summarize(dispatch, false).why_empty);
}

void Decode::print(const formats::DecodedTraces& traces) const {
  const analysis::ThreadTraceAnalysis result =
      analysis::analyze_thread_traces(traces, hidden_latency_);
  if (json_) {
    JsonWriter json = JsonWriter::to_stdout();
    return report::write_thread_traces(json, result);
  }
  const char* separator = "";
  for (const analysis::ThreadTraceSummary& summary : result.dispatches) {
    fmt::print("{}{}", std::exchange(separator, "\n"), report::render_thread_trace(summary, top_));
  }
}

int Decode::run() {
  if (inputs_.paths.empty()) fail_usage("name a thread trace (.att), or a folder that has some");
  choose_outputs();
  const formats::StreamDecoder decoder = choose_decoder();
  const formats::ThreadTraceFiles files =
      open_inputs(inputs_.paths, {}, trace::Purpose::kWaves).thread_traces(inputs_);
  if (files.code_alone) {
    write_code_alone(*files.code_alone);
    return 0;
  }
  const formats::DecodedTraces traces = formats::decode_dispatches(files.dispatches, decoder);
  if (std::getenv("ATT_SUPPRESS_WARNING") == nullptr) {
    for (const std::string& warning : traces.warnings) warn("{}", warning);
  }
  if (!outputs_.folder.empty()) {
    for (const formats::DecodedDispatch& dispatch : traces.dispatches) write(dispatch);
  }
  if (!is_att_tool()) print(traces);
  return 0;
}

const Registration<Decode> registration({"decode",
                                         "Decode thread traces into instructions, stalls and waits",
                                         {"att_tool", "att_tool.py"}});

}  // namespace
}  // namespace waveprof::cli
