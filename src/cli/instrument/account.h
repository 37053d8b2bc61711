// What `instrument` tells of its choices: the log, the printed lists and the reports.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/instrument/flags.h"
#include "launch/instrument/instrumenter.h"
#include "report/function_lists.h"

namespace waveprof::cli {

class InstrumentAccount {
 public:
  using PathOf = std::function<std::string(const std::string& name)>;

  // `path_of` places reports and the log. AMD's command speaks on stdout, with its own prefix.
  InstrumentAccount(const InstrumentFlags& flags, bool as_amd, PathOf path_of);

  // Shown from this verbosity on, and always kept for the log file.
  void log(int level, const std::string& message);
  // Tells of the modules that were planned since the last call.
  void update(const launch::Instrumenter& instrumenter);
  void write_reports(const launch::Instrumenter& instrumenter);
  void write_log();
  void print_last_entries() const;

 private:
  void tell_of(const binary::patch::ModulePlan& module);
  report::FunctionList list(const launch::Instrumenter& instrumenter, const std::string& name,
                            size_t first_module) const;

  const InstrumentFlags& flags_;
  bool as_amd_;
  PathOf path_of_;
  std::vector<std::string> entries_;
  size_t told_modules_ = 0;
  size_t told_warnings_ = 0;
  std::set<std::string> told_skipped_;
};

}  // namespace waveprof::cli
