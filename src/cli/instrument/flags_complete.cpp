// What InstrumentFlags makes of the flags once all are known.
#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/instrument/flags.h"
#include "formats/instrumentation/function_list.h"
#include "launch/instrument/instrumenter.h"

namespace waveprof::cli {
namespace {

void select_as_before(const std::string& path, binary::patch::Selection& selection) {
  const formats::ListedFunctions report = formats::read_function_list(path);
  const bool excludes = report.list == "excluded" || report.list == "overlapping";
  if (!excludes && !selection.listed) selection.listed.emplace();
  for (const auto& [module, name] : report.functions) {
    (excludes ? selection.unlisted : *selection.listed).insert(fmt::format("{}\t{}", module, name));
  }
}

}  // namespace

void InstrumentFlags::complete() {
  if (!command_text_.empty() && !command.empty()) {
    fail_usage("give the program once: with -c or after --");
  }
  for (const std::string_view word : split(command_text_, " ")) command.emplace_back(word);
  if (command.empty() && !pid) {
    fail_usage("no program to instrument; put it after --, or pass -p PID");
  }
  if (seconds > 0 && !pid) fail_usage("--attach-duration-msec needs -p PID");
  if (output && !libraries.empty()) {
    fail_usage("a rewritten file loads no library; leave out --load");
  }
  if ((output || pid) && !(init_functions.empty() && fini_functions.empty())) {
    fail_usage("--init-functions and --fini-functions work only at launch, not with -o or -p");
  }
  for (const std::string& variable : probes.environment) {
    if (variable.find('=') == std::string::npos || variable.starts_with('=')) {
      fail_usage("--env: expected NAME=VALUE, found '{}'", variable);
    }
  }
  const auto has_label = [this](std::string_view name) {
    return std::find(labels_.begin(), labels_.end(), name) != labels_.end();
  };
  probes.labels = {has_label("file"), has_label("line"), has_label("return"), has_label("args")};
  probes.runtime.totals_only = totals_only_;
  if (throttle_ || throttle_calls_ || throttle_ns_) {
    if (throttle_calls_ == 0U) fail_usage("--throttle-calls must be at least 1");
    probes.runtime.throttle_calls = throttle_calls_.value_or(100'000);
    probes.runtime.throttle_ns = throttle_ns_.value_or(1000);
  }
  binary::patch::Selection& selection = probes.selection;
  if (as_amd_ && selection.linkages.empty()) selection.linkages = {"global", "local", "unique"};
  for (const std::string& path : earlier_reports_) select_as_before(path, selection);
  for (const std::string& library :
       internal_dependencies ? selection.internal_libraries : Words()) {
    for (std::string& dependency : launch::linked_libraries(library)) {
      selection.internal_libraries.push_back(std::move(dependency));
    }
  }
  complete_mode();
  complete_sizes();
}

void InstrumentFlags::complete_mode() {
  using binary::patch::Coverage;
  if (mode_ == "coverage") {
    if (coverage_ == "none") fail_usage("-M coverage contradicts --coverage none");
    if (probes.time_loops) fail_usage("-M coverage times nothing, so -l has no effect with it");
    if (coverage_.empty()) coverage_ = "function";
    probes.time_calls = false;
  }
  if (coverage_ == "function") probes.coverage = Coverage::kFunction;
  if (coverage_ == "basic_block") probes.coverage = Coverage::kBasicBlock;
  samples_only = mode_ == "sampling";
  if (samples_only) {
    probes.selection = {};
    probes.selection.function_restrict.emplace_back("^" + main_function_ + "$");
  }
}

// One limit alone sets the other to 0, and those for loops follow the plain ones.
void InstrumentFlags::complete_sizes() {
  binary::patch::Selection& selection = probes.selection;
  const bool has_defaults = as_amd_ && !min_instructions_ && !min_address_range_;
  selection.min_instructions = min_instructions_.value_or(has_defaults ? 1024 : 0);
  selection.min_address_range = min_address_range_.value_or(has_defaults ? 4096 : 0);
  const bool follows = !min_instructions_loop_ && !min_address_range_loop_;
  selection.min_instructions_loop =
      min_instructions_loop_.value_or(follows ? selection.min_instructions : 0);
  selection.min_address_range_loop =
      min_address_range_loop_.value_or(follows ? selection.min_address_range : 0);
}

}  // namespace waveprof::cli
