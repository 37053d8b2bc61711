#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <ctime>

#include "analysis/findings/counter_rules.h"
#include "analysis/metrics/facts.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/analyze/flags.h"
#include "cli/analyze/other_releases.h"
#include "cli/comma_lists.h"
#include "cli/report_page.h"
#include "command/command.h"
#include "command/input_flags.h"
#include "report/findings_view.h"
#include "report/metrics/analysis_database.h"
#include "report/metrics/explanation_view.h"
#include "report/metrics/listings.h"
#include "report/metrics/memory_chart_view.h"
#include "report/metrics/overview_view.h"
#include "report/metrics/roofline_view.h"

namespace waveprof::cli {
namespace {

using metrics::Study;
using Words = Options::Words;
using Depth = metrics::StudyOptions::Depth;
using Samples = metrics::StudyOptions::Samples;

constexpr size_t kKernelsInDefaultView = 5;
constexpr size_t kFindingsShown = 3;

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
}

class Analyze : public Command {
 public:
  void declare(Options& options) override { flags_.declare(options); }

  int run() override {
    flags_.read_user_metrics();
    std::string answer = flags_.answer();
    if (flags_.verifies_dependencies) answer = "Analysis needs no other package.\n";
    if (answer.empty() && flags_.paths.empty()) answer = explain_without_workload();
    if (!answer.empty()) {
      print(answer);
      return 0;
    }
    find_workloads();
    if (flags_.writes_page) return write_page();
    settle_flags();
    for (size_t i = 0; i < flags_.paths.size(); ++i) open(i);
    if (!flags_.roofline_svg.empty()) {
      const std::string path = writable(flags_.roofline_svg);
      const metrics::Overview overview = make_overview(studies_[0], flags_.look.most_kernels);
      write_file(path, report::as_svg(report::draw_roofline(overview)));
      announce(path);
    }
    write_results();
    return 0;
  }

 private:
  bool lists() const { return flags_.list_stats || flags_.list_operators || flags_.list_triton; }
  bool has_own_view() const {
    return lists() || flags_.list_available || flags_.memory_chart || flags_.roofline ||
           !flags_.explain.empty();
  }
  bool is_text() const { return flags_.format == "stdout" || flags_.format == "txt"; }

  void find_workloads() {
    for (std::string& path : flags_.paths) {
      const std::string found = find_workload(path);
      if (found != path) tell(fmt::format("reading {} for {}", found, path));
      path = found;
    }
    drop_repeating_links(flags_.paths);
  }

  // As `report` does: the page is of the last workload, and compares it with the one before.
  int write_page() const {
    if (flags_.paths.size() > 2) fail_usage("--gui shows one workload, or compares two");
    if (flags_.format != "stdout") fail_usage("--gui writes a page, and no other format");
    if (!flags_.kernels.empty() || !flags_.dispatches.empty() || !flags_.gpus.empty() ||
        !flags_.study.blocks.empty() || !flags_.study.selection.operators.empty()) {
      warn("the page shows the whole workload; filters apply without --gui");
    }
    const std::string path = output_path(".html");
    const std::span<const std::string> base(flags_.paths.begin(), flags_.paths.end() - 1);
    std::vector<trace::Recording> recordings;
    recordings.push_back(open_inputs({flags_.paths.back()}, {}, trace::Purpose::kEverything));
    analysis::Investigation found = analysis::investigate(recordings, {{}, true, !base.empty()});
    write_report_page(path, found, base, {});
    fmt::print("Open {} in a browser. It needs no server.\n", printable(absolute_path(path)));
    return 0;
  }

  void settle_flags() {
    flags_.study.blocks = split_at_commas(flags_.study.blocks);
    Words& operators = flags_.study.selection.operators;
    if (flags_.list_triton && !flags_.list_operators && operators.empty()) operators = {"triton.*"};
    if (!is_text() && has_own_view()) {
      fail_usage("listings, drawings and explanations need --output-format stdout or txt");
    }
    if (flags_.format == "stdout" && !flags_.output_name.empty()) {
      fail_usage("--output-name needs --output-format txt, csv, db or cells");
    }
    const bool tables_by_default = !amd_name.empty() || flags_.format != "stdout";
    shows_blocks_ =
        flags_.all || !flags_.study.blocks.empty() || (tables_by_default && !has_own_view());
    shows_overview_ = !shows_blocks_ && !has_own_view();
    if (shows_overview_ && flags_.paths.size() > 1) {
      shows_blocks_ = true;
      flags_.study.blocks = {"sol"};
    }
    if (flags_.most_kernels) flags_.look.most_kernels = *flags_.most_kernels;
    flags_.study.depth = needed_depth();
    if (shows_blocks_ && is_text()) flags_.study.samples = Samples::kIfShown;
    if (flags_.format == "db" || flags_.format == "csv") flags_.study.samples = Samples::kAlways;
  }

  Depth needed_depth() const {
    if (!flags_.explain.empty()) return Depth::kEverything;
    if (shows_blocks_) return Depth::kBlocks;
    const bool draws = flags_.memory_chart || flags_.roofline || !flags_.roofline_svg.empty();
    return lists() && !draws && !flags_.list_available ? Depth::kDispatches : Depth::kOverview;
  }

  void open(size_t index) {
    const std::string& path = flags_.paths[index];
    trace::OpenWorkload opened = open_inputs({path}).as_workload();
    if (index == 0) add_rows_meant_elsewhere(opened.workload.system.get("gpu_arch"));
    Study& study =
        studies_.emplace_back(metrics::make_study(std::move(opened), flags_.study_options(index)));
    const std::string whose = flags_.paths.size() > 1 ? path + ": " : "";
    for (const std::string& warning : study.warnings) warn("{}{}", whose, warning);
    if (study.rows.empty() && !study.workload.has_samples && !flags_.list_available) {
      fail(
          "no profiling data found: {} has no dispatches; the program may have launched no "
          "kernel, or the profile's filters matched none",
          path);
    }
    for (const std::string& note : study.notes) tell(whose + note);
    if (flags_.study.depth != Depth::kDispatches) fit_view_to(study);
  }

  // Only for a reader at the terminal: a file has exactly the rows that were named.
  void add_rows_meant_elsewhere(const std::string& architecture) {
    if (amd_name.empty() || flags_.format != "stdout") return;
    Words& filters = flags_.study.blocks;
    const Words rows = rows_meant_elsewhere(filters, architecture);
    if (rows.empty()) return;
    filters.insert(filters.end(), rows.begin(), rows.end());
    tell(fmt::format("also showing {}, as other releases number this table's rows one lower",
                     join(rows, " ")));
  }

  // The default view would be blank for PC samples alone, or for a few hand-picked counters.
  void fit_view_to(Study& study) {
    if (!study.has_metrics() && has_own_view() && !lists()) {
      fail("{} has no hardware counters", study.workload.path);
    }
    if (!shows_overview_) return;
    if (study.has_metrics()) {
      if (study.workload.is_profile_folder || !make_overview(study, 0).all.busiest.label.empty())
        return;
      tell("these counters do not show what bounds a kernel; 'waveprof profile' collects more");
      keep_computable_rows(study);
    }
    shows_blocks_ = true;
    shows_overview_ = false;
  }

  void tell(const std::string& note) const {
    if (!flags_.quiet && !note.empty()) inform("{}", note);
  }
  void announce(const std::string& path) const { tell("wrote " + path); }

  std::string writable(std::string path) const {
    for (const std::string& workload : flags_.paths) {
      const std::string folder = absolute_path(workload);
      if (!(absolute_path(path) + "/").starts_with(join_path(folder, ""))) continue;
      fail_usage("{} is inside the workload, which is never written to; name a place outside it",
                 path);
    }
    return path;
  }

  std::string output_path(std::string_view suffix) const {
    std::string name = flags_.output_name;
    if (name.empty()) {
      name = fmt::format("{}_{:x}{:x}", amd_name.empty() ? "waveprof_analysis" : "rocprof_compute",
                         std::time(nullptr), getpid());
    }
    if (!name.ends_with(suffix)) name += suffix;
    return writable(name);
  }

  void write_results() const {
    const std::string& format = flags_.format;
    if (format == "stdout") return print(render_text());
    if (format == "cells" && flags_.output_name.empty()) return print(render_cells());
    const std::string suffix = format == "cells" ? ".csv" : "." + format;
    const std::string path = output_path(format == "csv" ? "" : suffix);
    if (format == "db" || format == "csv") {
      std::vector<metrics::Results> results;
      results.reserve(studies_.size());
      for (const Study& study : studies_) results.push_back(evaluate_each_kernel(study));
      (format == "db" ? report::write_analysis_database : report::write_analysis_csv)(results,
                                                                                      path);
    } else {
      write_file(path, format == "txt" ? render_text() : render_cells());
    }
    announce(path);
  }

  std::string render_cells() const {
    std::vector<metrics::Tables> tables;
    for (const Study& study : studies_) {
      tables.push_back(evaluate_tables(study));
      for (const std::string& note : report::describe_doubtful_cells(tables.back())) tell(note);
      tell(report::describe_zero_counters(study));
    }
    std::string text;
    report::write_cells(tables, flags_.paths, [&](std::string_view row) { text += row; });
    return text;
  }

  std::string render_text() const {
    std::string text;
    const auto add = [&](const std::string& part) { text += (text.empty() ? "" : "\n") + part; };
    for (const Study& study : studies_) render_views(study, add);
    if (shows_blocks_) {
      std::vector<metrics::Results> results;
      results.reserve(studies_.size());
      for (const Study& study : studies_) {
        results.push_back(evaluate_blocks(study, flags_.look.most_kernels));
      }
      add(report::render_blocks(results, flags_.look));
    }
    if (shows_overview_) {
      text += "\nMore: --all or -b ID for tables, --memory-chart, --roofline, --explain METRIC.\n";
      if (!studies_[0].workload.trace_counters.empty()) text += "-b 98 shows the counters.\n";
      if (studies_[0].workload.has_samples) text += "-b 21 shows the PC samples.\n";
    }
    return text;
  }

  void render_views(const Study& study, const std::function<void(const std::string&)>& add) const {
    const int decimals = flags_.look.tables.decimals;
    if (flags_.list_available && study.has_metrics()) add(report::list_metrics(study.catalogue));
    if (flags_.list_stats) {
      add(report::list_kernels(study, SIZE_MAX, decimals));
      add(report::list_dispatches(study, SIZE_MAX, decimals));
    }
    if (flags_.list_operators || !study.options.selection.operators.empty()) {
      add(report::list_operators(operator_tree(study), study, decimals));
    }
    if (shows_overview_) {
      const size_t usual = flags_.kernels.empty() ? kKernelsInDefaultView : SIZE_MAX;
      const metrics::Overview overview =
          make_overview(study, flags_.most_kernels ? *flags_.most_kernels : usual);
      const std::vector<analysis::Finding> findings = analysis::counter_findings(overview);
      add(report::render_overview(overview) +
          report::findings_text(findings, kFindingsShown,
                                analysis::predict_joint_gain(nullptr, findings)));
    }
    if (flags_.memory_chart)
      add(report::render_memory_chart(make_overview(study, 0).all.memory_chart));
    if (flags_.roofline)
      add(report::render_roofline(make_overview(study, flags_.look.most_kernels)));
    if (!flags_.explain.empty()) add(render_explanations(study));
  }

  std::string render_explanations(const Study& study) const {
    std::string text;
    for (const std::string& word : flags_.explain) {
      for (const metrics::Explanation& explanation : explain(study, word)) {
        if (!text.empty()) text += "\n";
        text += report::render_explanation(explanation, study, flags_.look.tables.decimals);
      }
    }
    return text;
  }

  std::string explain_without_workload() const {
    if (flags_.explain.empty()) {
      fail_usage("name a workload with -p DIR, or put it before flags that take several words");
    }
    Study study{flags_.study};
    metrics::apply_corrections(flags_.study.corrections, study.workload);
    const std::string chip = study.workload.system.get("gpu_arch");
    study.catalogue = flags_.catalogue_of(chip.empty() ? "gfx942" : chip);
    return render_explanations(study);
  }

  AnalyzeFlags flags_;
  bool shows_blocks_ = false;
  bool shows_overview_ = false;
  std::vector<Study> studies_;
};

// rocprof-compute without a verb.
class ComputeOptions : public Command {
 public:
  void declare(Options& options) override {
    flags_.declare_general(options);
    options.epilogue("Commands: 'profile' collects counters, and 'analyze' reports on them.");
  }

  int run() override {
    flags_.read_user_metrics();
    const std::string answer = flags_.answer();
    if (answer.empty()) fail_usage("expected 'profile' or 'analyze'; see 'rocprof-compute --help'");
    print(answer);
    return 0;
  }

 private:
  GeneralFlags flags_;
};

const Registration<Analyze> kAnalyze({"analyze",
                                      "Say what limits each kernel, from its hardware counters",
                                      {"rocprof-compute analyze"}});
const Registration<ComputeOptions> kComputeOptions({"",
                                                    "Profile and analyze GPU kernels",
                                                    {"rocprof-compute"}});

}  // namespace
}  // namespace waveprof::cli
