#include "cli/instrument/account.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

namespace waveprof::cli {

using binary::patch::FunctionInfo;

InstrumentAccount::InstrumentAccount(const InstrumentFlags& flags, bool as_amd, PathOf path_of)
    : flags_(flags), as_amd_(as_amd), path_of_(std::move(path_of)) {
  if (flags.log_file.empty()) return;
  log(0, fmt::format("Opening '{}' for log output", path_of_(flags.log_file)));
  write_log();
}

void InstrumentAccount::log(int level, const std::string& message) {
  entries_.push_back(printable(message));
  if (level > flags_.verbosity || (flags_.quiet && level == 0)) return;
  as_amd_ ? fmt::print("[rocprof-sys][exe] {}\n", entries_.back()) : inform("{}", entries_.back());
}

void InstrumentAccount::update(const launch::Instrumenter& instrumenter) {
  const size_t first = std::exchange(told_modules_, instrumenter.modules().size());
  for (size_t index = first; index < told_modules_; ++index) tell_of(instrumenter.modules()[index]);
  for (const auto& [path, reason] : instrumenter.skipped()) {
    if (told_skipped_.insert(path).second) {
      log(1, fmt::format("{} is left alone: {}", path, reason));
    }
  }
  for (; told_warnings_ < instrumenter.warnings().size(); ++told_warnings_) {
    const std::string& warning = instrumenter.warnings()[told_warnings_];
    flags_.warnings_are_errors ? fail("{}", warning) : warn("{}", warning);
  }
  for (const auto& [name, style] : flags_.printed_lists) {
    fmt::print("{}", report::render_function_names(list(instrumenter, name, first), style));
  }
}

void InstrumentAccount::tell_of(const binary::patch::ModulePlan& module) {
  for (const FunctionInfo& function : module.functions) {
    if (function.is_incomplete && flags_.warnings_are_errors) {
      fail("{}: {}", function.signature, function.reason);
    }
    if (!flags_.logs_functions()) continue;
    log(2, fmt::format("{} {}{}{}", function.has_probes() ? "Instrumenting" : "Excluding",
                       function.signature, function.reason.empty() ? "" : ": ", function.reason));
  }
  if (module.image.empty()) return;
  const auto [functions, patched, incomplete] = module.tally;
  std::string text = fmt::format("{}: probes in {} of {} functions", module.path,
                                 format_count(patched), format_count(functions));
  if (incomplete > 0) {
    text += fmt::format("; {} cannot be patched safely (-v 2 says why)", format_count(incomplete));
  }
  const bool is_dependency = !module.functions.empty() && module.functions[0].is_in_library;
  log(is_dependency && patched == 0 ? 1 : 0, text);
}

report::FunctionList InstrumentAccount::list(const launch::Instrumenter& instrumenter,
                                             const std::string& name, size_t first_module) const {
  const auto belongs = [&](const FunctionInfo& function) {
    if (name == "available") return function.can_be_patched || flags_.all_functions;
    if (name == "instrumented") return function.is_timed;
    if (name == "coverage") return function.is_covered;
    if (name == "overlapping") return function.is_overlapping;
    return !function.has_probes();
  };
  report::FunctionList result{name};
  for (size_t index = first_module; index < instrumenter.modules().size(); ++index) {
    for (const FunctionInfo& function : instrumenter.modules()[index].functions) {
      if (belongs(function)) result.functions.push_back(&function);
    }
  }
  return result;
}

void InstrumentAccount::write_reports(const launch::Instrumenter& instrumenter) {
  using Words = std::vector<std::string>;
  Words names = {"available", "instrumented", "excluded", "overlapping"};
  if (flags_.probes.coverage != binary::patch::Coverage::kNone) names.emplace_back("coverage");
  const Words formats =
      flags_.report_formats.empty() ? Words{"txt", "json"} : flags_.report_formats;
  for (const std::string& name : names) {
    const report::FunctionList functions = list(instrumenter, name, 0);
    for (const std::string& format : formats) {
      write_file(path_of_(fmt::format("{}.{}", name, format)),
                 render_function_list(functions, format));
    }
  }
  log(0, fmt::format("Wrote the lists of functions to {}", parent_folder(path_of_("available"))));
}

void InstrumentAccount::write_log() {
  if (!flags_.log_file.empty()) write_file(path_of_(flags_.log_file), join(entries_, "\n") + '\n');
}

void InstrumentAccount::print_last_entries() const {
  const size_t count = std::min<size_t>(flags_.log_entries.value_or(0), entries_.size());
  for (const std::string& entry : std::span(entries_).last(count)) inform("log: {}", entry);
}

}  // namespace waveprof::cli
