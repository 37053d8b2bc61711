// The flags of `instrument`, which are rocprof-sys-instrument's and a few more.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/patch/module_plan.h"
#include "command/options.h"
#include "launch/plan.h"

namespace waveprof::cli {

class InstrumentFlags {
 public:
  using Words = std::vector<std::string>;

  void declare(Options& options, bool as_amd);
  // Checks the flags against each other, and fills in `probes` and `command`.
  void complete();
  bool logs_functions() const { return verbosity >= 2 || !log_file.empty() || log_entries; }

  Words command;
  binary::patch::ProbeOptions probes;

  // How to get in.
  std::optional<std::string> output;  // "" for the default name
  std::optional<uint32_t> pid;
  double seconds = 0;
  bool simulate = false;
  bool force = false;
  bool no_cache = false;

  // What to say.
  int verbosity = 0;
  bool warnings_are_errors = false;
  std::optional<uint32_t> log_entries;
  std::string log_file;
  Words report_formats;
  std::string report_folder;
  std::map<std::string, std::string> printed_lists;  // from a list's name to its style
  bool all_functions = false;

  // What to record.
  launch::Plan plan;
  bool quiet = false;
  bool no_sampling = false;
  bool samples_only = false;
  bool mpi = false;
  std::string regions;
  bool internal_dependencies = false;
  Words config_files;
  Words libraries;
  Words init_functions;
  Words fini_functions;

 private:
  void declare_debug(Options& options);
  void declare_mode(Options& options);
  void declare_library(Options& options);
  void declare_selection(Options& options);
  void declare_runtime(Options& options);
  void declare_granularity(Options& options);
  void declare_dyninst(Options& options);
  void declare_recording(Options& options);
  void begin_group(Options& options, const std::string& title) const;
  void complete_mode();
  void complete_sizes();

  bool as_amd_ = false;
  std::string command_text_;
  std::string mode_ = "trace";
  std::string main_function_ = "main";
  std::string coverage_;
  Words earlier_reports_;
  Words labels_;
  std::optional<uint64_t> min_instructions_;
  std::optional<uint64_t> min_address_range_;
  std::optional<uint64_t> min_instructions_loop_;
  std::optional<uint64_t> min_address_range_loop_;
  bool totals_only_ = false;
  bool throttle_ = false;
  std::optional<uint32_t> throttle_calls_;
  std::optional<uint64_t> throttle_ns_;
};

}  // namespace waveprof::cli
