#include "cli/analyze/flags.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "cli/comma_lists.h"
#include "command/version.h"
#include "report/metrics/listings.h"

namespace waveprof::cli {
namespace {

using Words = Options::Words;

constexpr int kMany = Options::kUnlimited;
constexpr uint32_t kMostDecimals = 17;
constexpr uint32_t kLastColumn = 6;  // the unit, after five quartiles

// For a flag whose word picks the enumerator at the same place.
template <class Enum>
Option choice(Options& options, std::string_view names, Enum& value, const Words& words,
              const std::string& help) {
  const auto set = [&value, words](const Words& given) {
    value = static_cast<Enum>(std::find(words.begin(), words.end(), given[0]) - words.begin());
  };
  return options.each(names, 1, 1, set, help).choices(words);
}

// One use serves every path, and several serve one path together or a path each.
Words words_for_path(const std::vector<Words>& uses, size_t index, size_t path_count,
                     std::string_view flag) {
  if (uses.size() > 1 && path_count > 1) {
    if (uses.size() == path_count) return uses[index];
    fail_usage("give {} once, or once for each of the {} paths", flag, path_count);
  }
  Words all;
  for (const Words& use : uses) all.insert(all.end(), use.begin(), use.end());
  return all;
}

void declare_refused(Options& options) {
  options.group("");
  options.refused("--tui", "--gui writes a page for the browser");
  options.refused("--save-dfs", "use --output-format csv or cells");
  options.refused(
      "-g,--debug,--debug-table-view,--debug-single-metric,--debug-verify-deps,--dependency",
      "--explain METRIC shows a metric's formula and inputs");
  options.refused("--nodes,--list-nodes,--spatial-multiplexing",
                  "give each node's folder its own -p");
  options.refused("--kernel-verbose", "names fit the terminal, and --list-stats shows them whole");
  options.refused("--report-diff", "every change is shown; 'waveprof diff' has a threshold");
}

// The roofline shows every level of memory, and the precisions that the kernels use.
void declare_roofline_filters(Options& options) {
  for (const char* names : {"-R,--roofline-data-type,--roofline-data-types",
                            "-m,--mem-level,--roofline-mem-level", "--sort,--roofline-sort"}) {
    options.each(names, 1, kMany, [](const Words&) {}, "No effect").hidden();
  }
}

Words operator_globs(const Words& words) {
  Words globs = words.empty() ? Words{"*"} : split_at_commas(words);
  std::ranges::replace(globs, "all", "*");
  return globs;
}

// Triton's operators are named triton.CLASS.KERNEL, and a glob for them must match no others.
std::string triton_glob(const std::string& glob) {
  if (glob.find("triton.") != std::string::npos || glob.starts_with("*triton")) return glob;
  return (glob.starts_with('*') ? "triton." : "triton.*.") + glob;
}

}  // namespace

void GeneralFlags::declare_general(Options& options) {
  const auto ignore = [](const Words&) {};
  options.group("General");
  options.value("--list-metrics", list_metrics, "List a chip's metrics").label("ARCH");
  options.value("--list-blocks", list_blocks, "List a chip's blocks and their aliases")
      .label("ARCH");
  options.list("--metrics-file", metric_files, "Add or replace metrics").label("FILE");
  options.list("--config-dir", metric_folders, "The same for each .yaml file").label("DIR");
  options.flag("-q,--quiet", quiet, "Print no notes, only warnings");
  options.flag("-v,--version", version, "Print the version");
  options.each("-V,--verbose", 0, 0, ignore, "No effect: nothing is held back");
  options.each("--experimental", 0, 0, ignore, "No effect: nothing here needs it");
  options.refused("-s,--specs", "'waveprof doctor' describes this machine, and -b 1 a workload's");
}

void GeneralFlags::read_user_metrics() {
  if (metric_folders.empty() && metric_files.empty()) return;
  study.user_metrics = {metric_folders, metric_files, metrics::architecture_names()};
}

metrics::Catalogue GeneralFlags::catalogue_of(const std::string& chip) const {
  return metrics::load_catalogue(chip, study.user_metrics);
}

std::string GeneralFlags::answer() const {
  if (version) return version_line();
  if (!list_metrics.empty()) return report::list_metrics(catalogue_of(list_metrics));
  if (!list_blocks.empty()) return report::list_blocks(catalogue_of(list_blocks));
  return "";
}

void AnalyzeFlags::declare(Options& options) {
  options.list("workload", paths, "A folder from 'profile', a capture, or rocprofv3's output");
  options.list("-p,-i,--path", paths, "The same; later ones are compared with the first")
      .label("DIR");
  declare_selection(options);
  declare_views(options);
  declare_page(options);
  declare_numbers(options);
  declare_output(options);
  declare_general(options);
  options.flag("--verify-deps", verifies_dependencies, "Say that nothing needs installing");
  declare_roofline_filters(options);
  declare_refused(options);
}

void AnalyzeFlags::declare_selection(Options& options) {
  const auto ids = [&](std::string_view names, std::vector<Words>& uses, const std::string& help) {
    options.each(
               names, 1, kMany, [&uses](const Words& words) { uses.push_back(words); }, help)
        .label("ID");
  };
  options.group("Which dispatches (ids, or ranges such as 3:7; repeat a flag for each path)");
  ids("-k,--kernel", kernels, "Those of these top kernels, from 0");
  ids("-d,--dispatch", dispatches, "These, by the ids that --list-stats shows");
  ids("--gpu-id", gpus, "Those on these GPUs");
  const auto add_operators = [this](const Words& words) {
    for (const std::string& glob : operator_globs(words)) study.selection.operators.push_back(glob);
  };
  const auto add_triton = [this](const Words& words) {
    for (const std::string& glob : operator_globs(words))
      study.selection.operators.push_back(triton_glob(glob));
  };
  options.each("--torch-operator", 0, kMany, add_operators, "Those under these operators or paths")
      .label("GLOB");
  options.each("--triton-operator", 0, kMany, add_triton, "Those of these Triton kernels")
      .label("GLOB");
}

void AnalyzeFlags::declare_views(Options& options) {
  options.group("What to show");
  options.flag("-a,--all", all, "Every table");
  options.list("-b,--block", study.blocks, "These blocks, tables or metrics, by id, alias or name")
      .label("ID");
  const auto add_speed_of_light = [this](const Words&) { study.blocks.emplace_back("sol"); };
  options.each("--speed-of-light", 0, 0, add_speed_of_light, "The same as -b sol");
  options.flag("--memory-chart", memory_chart, "The traffic between the levels of memory");
  options.flag("--roofline", roofline, "The roofline plot");
  options.value("--roofline-svg", roofline_svg, "Draw the roofline into this file").label("FILE");
  options.list("--explain", explain, "A metric's meaning, formula and inputs").label("METRIC");
  options.flag("--list-stats", list_stats, "All kernels and dispatches, with their ids");
  options.flag("--list-available-metrics", list_available, "The metrics of the workload's chip");
  options.flag("--list-torch-operators", list_operators, "The operators that launched kernels");
  options.flag("--list-triton-operators", list_triton, "Those of Triton and torch.compile");
  options.value("--max-stat-num", most_kernels, "How many top kernels (10; 5 in the default view)")
      .label("N");
  options
      .value("--pc-sampling-rows", look.hotspots.most_rows,
             "How many rows of PC samples (10; 0 for all)")
      .label("N");
  choice(options, "--pc-sampling-sorting-type", look.hotspots.by_offset, {"count", "offset"},
         "The order of the sampled instructions");
}

// rocprof-compute serves its page on a port. Ours is a file.
void AnalyzeFlags::declare_page(Options& options) {
  const auto ask_for_page = [this](const Words& words) {
    writes_page = true;
    if (!words.empty() && !parse_unsigned(words[0])) paths.push_back(words[0]);
  };
  options.each("--gui", 0, 1, ask_for_page, "Write an HTML page; a port has no effect")
      .label("[PORT]");
  options.each("--random-port", 0, 0, [](const Words&) {}, "No effect").hidden();
}

void AnalyzeFlags::declare_numbers(Options& options) {
  options.group("How to compute");
  choice(options, "-n,--normal-unit", study.normal_unit,
         {"per_kernel", "per_wave", "per_cycle", "per_second"}, "What counts are divided by");
  choice(options, "--averaging", study.averaging, {"ratio-of-sums", "per-dispatch"},
         "How ratios are averaged over dispatches");
  options.value("-t,--time-unit", study.time_unit, "The unit of times")
      .choices({"ns", "us", "ms", "s"});
  options.value("--specs-correction", study.corrections, "Replace facts of sysinfo.csv")
      .label("NAME:VALUE,...");
}

void AnalyzeFlags::declare_output(Options& options) {
  const auto set_decimals = [this](const Words& words) {
    uint32_t decimals = 0;
    parse_word(words[0], decimals);
    if (decimals > kMostDecimals) fail_usage("at most {} decimals are possible", kMostDecimals);
    look.tables.decimals = static_cast<int>(decimals);
  };
  const auto keep_columns = [this](const Words& words) {
    for (const std::string& word : split_at_commas(words)) {
      uint32_t& column = look.tables.columns.emplace_back();
      parse_word(word, column);
      if (column > kLastColumn) fail_usage("columns run from 0 to {}", kLastColumn);
    }
  };
  const auto describe = [this](const Words&) { look.tables.descriptions = true; };
  const auto write_text = [this](const Words& words) {
    format = "txt";
    output_name = words[0];
  };
  options.group("Output");
  options.value("--output-format", format, "Any but stdout has every table, unless -b chooses")
      .choices({"stdout", "txt", "csv", "db", "cells"});
  options.value("--output-name", output_name, "The file or folder, without its suffix")
      .label("NAME");
  options.each("-o,--output", 1, 1, write_text, "Write the report to this .txt file").label("FILE");
  options.each("--decimal", 1, 1, set_decimals, "Digits after the point (2)").label("N");
  options.each("--cols", 1, kMany, keep_columns, "Keep these columns; 0 is the metric")
      .label("INDEX");
  options.each("--include-cols", 1, kMany, describe, "Add each metric's explanation")
      .choices({"Description"});
}

metrics::StudyOptions AnalyzeFlags::study_options(size_t index) const {
  metrics::StudyOptions options = study;
  options.selection.kernels = words_for_path(kernels, index, paths.size(), "-k");
  options.selection.dispatches = words_for_path(dispatches, index, paths.size(), "-d");
  options.selection.gpus = words_for_path(gpus, index, paths.size(), "--gpu-id");
  // Chips number their rows differently, and a comparison picks the first workload's by label.
  if (index > 0 && (format == "stdout" || format == "txt")) {
    for (std::string& filter : options.blocks) {
      const std::vector<std::string_view> parts = split(filter, ".");
      if (parts.size() == 3 && parse_unsigned(parts[0])) filter.erase(filter.rfind('.'));
    }
  }
  return options;
}

}  // namespace waveprof::cli
