// The flags of `analyze`, some of which `rocprof-compute` takes without a verb too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/metrics/study.h"
#include "command/options.h"
#include "report/metrics/full_report.h"

namespace waveprof::cli {

struct GeneralFlags {
  std::string list_metrics;  // for this chip
  std::string list_blocks;
  std::vector<std::string> metric_files;
  std::vector<std::string> metric_folders;
  bool quiet = false;
  bool version = false;
  metrics::StudyOptions study;

  void declare_general(Options& options);
  void read_user_metrics();
  metrics::Catalogue catalogue_of(const std::string& chip) const;
  // What was asked for that needs no workload; "" if nothing was.
  std::string answer() const;
};

struct AnalyzeFlags : GeneralFlags {
  using Words = std::vector<std::string>;

  Words paths;
  std::vector<Words> kernels, dispatches, gpus;  // for each use of the flag
  bool all = false;
  bool memory_chart = false;
  bool roofline = false;
  std::string roofline_svg;
  Words explain;
  bool list_stats = false;
  bool list_available = false;
  bool list_operators = false;
  bool list_triton = false;
  bool writes_page = false;
  bool verifies_dependencies = false;
  std::string format = "stdout";
  std::string output_name;
  std::optional<uint32_t> most_kernels;
  report::ReportLook look;

  void declare(Options& options);
  metrics::StudyOptions study_options(size_t path_index) const;

 private:
  void declare_selection(Options& options);
  void declare_views(Options& options);
  void declare_page(Options& options);
  void declare_numbers(Options& options);
  void declare_output(Options& options);
};

}  // namespace waveprof::cli
