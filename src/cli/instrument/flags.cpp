#include "cli/instrument/flags.h"

#include "base/error.h"
#include "base/text.h"
#include "command/capture_flags.h"

namespace waveprof::cli {
namespace {

constexpr int kUnlimited = Options::kUnlimited;

Option without_meaning(Options& options, std::string_view names, int min_words, int max_words,
                       const std::string& why) {
  return options.each(
      names, min_words, max_words, [](const Options::Words&) {}, "No meaning here: " + why);
}

void add_patterns(Options& options, std::string_view names, binary::patch::Patterns& patterns,
                  const std::string& help) {
  const auto add = [&patterns](const Options::Words& words) {
    for (const std::string& word : words) patterns.emplace_back(word);
  };
  options.each(names, 1, kUnlimited, add, help).label("REGEX...");
}

}  // namespace

void InstrumentFlags::declare(Options& options, bool as_amd) {
  as_amd_ = as_amd;
  binary::patch::Selection& selection = probes.selection;
  selection.every_library = selection.skip_internals = as_amd;
  selection.allow_overlapping = !as_amd;
  if (!as_amd) declare_recording(options);
  declare_debug(options);
  declare_mode(options);
  declare_library(options);
  declare_selection(options);
  declare_runtime(options);
  if (as_amd) {
    options.value("--selected-regions", regions, "Collect only inside ranges of these names")
        .label("NAME,...");
  }
  declare_granularity(options);
  declare_dyninst(options);
  options.target_command(command);
}

void InstrumentFlags::begin_group(Options& options, const std::string& title) const {
  options.group(as_amd_ ? fmt::format("[{} OPTIONS]", to_upper(title)) : title);
}

void InstrumentFlags::declare_recording(Options& options) {
  options.flag("-q,--quiet", quiet, "Print no summary");
  options.flag("--no-cache", no_cache, "Plan the probes anew, and store no plan");
  declare_capture_flags(options, plan);
  options.value("--sample-hz", plan.sampling.cpu_hz, "Stacks per second of CPU time (default 1000)")
      .label("HZ");
  options.flag("--no-sampling", no_sampling, "Record neither stacks nor time off the CPU");
}

void InstrumentFlags::declare_debug(Options& options) {
  begin_group(options, "Debug");
  const auto set_verbosity = [this](const Words& words) {
    words.empty() ? void(++verbosity) : parse_word(words[0], verbosity);
  };
  options.each("-v,--verbose", 0, 1, set_verbosity, "1 tells of modules, 2 of each function")
      .label("[N]");
  options.toggle("-e,--error", warnings_are_errors,
                 "Fail if a selected function cannot be patched");
  const auto set_debug = [this](const Words& words) {
    bool on = true;
    if (!words.empty()) parse_word(words[0], on);
    if (on) verbosity = 2;
  };
  options.each("--debug", 0, 1, set_debug, "As -v 2").label("[BOOL]");
  options.value("--log", log_entries, "Show this many of the last log entries after a failure")
      .label("N");
  options.value("--log-file", log_file, "Write the whole log to this file, beside the reports")
      .label("NAME");
  options.toggle("--simulate", simulate, "Write the reports, and neither run nor rewrite");
  options.list("--print-format", report_formats, "The formats of the reports (default: txt json)")
      .choices({"txt", "json", "xml"});
  options.value("--print-dir", report_folder, "Write the reports to this folder").label("DIR");
  for (const std::string list :
       {"available", "instrumented", "coverage", "excluded", "overlapping"}) {
    const auto add = [this, list](const Words& words) { printed_lists[list] = words[0]; };
    options.each("--print-" + list, 1, 1, add, fmt::format("Print the {} list", list))
        .choices({"functions", "functions+", "modules", "pair", "pair+"});
  }
  without_meaning(options, "--dump-info", 0, 0, "under AMD's name the reports are always written");
  options.toggle("--print-instructions", probes.list_instructions,
                 "Put each function's instructions in the JSON and XML reports");
}

void InstrumentFlags::declare_mode(Options& options) {
  begin_group(options, "Mode");
  const auto set_output = [this](const Words& words) { output = words.empty() ? "" : words[0]; };
  const Option rewrite =
      options.each("-o,--output", 0, 1, set_output, "Write a copy that has the probes in it")
          .label("[FILE]");
  options.value("-p,--pid", pid, "Instrument this running process").label("PID").excludes(rewrite);
  const auto set_duration = [this](const Words& words) {
    uint32_t milliseconds = 0;
    parse_word(words[0], milliseconds);
    seconds = milliseconds / 1e3;
  };
  options
      .each("--attach-duration-msec", 1, 1, set_duration, "Detach after this long, not on Ctrl-C")
      .label("MS");
  options.value("-M,--mode", mode_, "Time calls, sample inside main alone, or only count")
      .choices({"trace", "sampling", "coverage"});
  options.toggle("-f,--force", force,
                 "Take the input for a program, even if it looks like a library");
  options.value("-c,--command", command_text_, "The program and its arguments, as one word")
      .label("TEXT");
  options.toggle("--profile-only", totals_only_,
                 "Add calls up in the program, in constant memory, and keep no timeline");
  options.toggle("--throttle", throttle_,
                 "Switch off the probes of short, hot functions as it runs");
  options.value("--throttle-calls", throttle_calls_, "Hot means this many calls (default 100000)")
      .label("N");
  options.value("--throttle-ns", throttle_ns_, "Short means below this on average (default 1000)")
      .label("NS");
}

void InstrumentFlags::declare_library(Options& options) {
  begin_group(options, "Library");
  without_meaning(options, "--prefer", 1, 1, "nothing is linked into the program")
      .choices({"shared", "static"});
  options.refused("-L,--library", "probes can only call waveprof's own library; see --load");
  options.value("-m,--main-function", main_function_, "What -M sampling wraps (default: main)")
      .label("NAME");
  options.list("--load", libraries, "Load these libraries into the program too").label("FILE...");
  options.list("--load-instr", earlier_reports_, "Select as these JSON or XML reports did")
      .label("FILE...");
  options.list("--init-functions", init_functions, "Call these before main").label("NAME...");
  options.list("--fini-functions", fini_functions, "Call these at exit").label("NAME...");
  options.toggle("--all-functions", all_functions,
                 "List functions that cannot be patched as available too");
}

void InstrumentFlags::declare_selection(Options& options) {
  binary::patch::Selection& selection = probes.selection;
  begin_group(options, "Symbol selection");
  add_patterns(options, "-I,--function-include", selection.function_include,
               "Add these functions, whatever their size or library");
  add_patterns(options, "-E,--function-exclude", selection.function_exclude, "Leave these alone");
  add_patterns(options, "-R,--function-restrict", selection.function_restrict, "Take only these");
  add_patterns(options, "--caller-include", selection.caller_include, "Add the callers of these");
  add_patterns(options, "-MI,--module-include", selection.module_include,
               "Add the functions of these source files or libraries");
  add_patterns(options, "-ME,--module-exclude", selection.module_exclude,
               "Leave these modules alone");
  add_patterns(options, "-MR,--module-restrict", selection.module_restrict,
               "Take only these modules");
  options.toggle("--exe-only", selection.program_only, "Leave every library alone");
  options.each(
      "--exclude-internal-lib-paths", 0, 1, [](const Options::Words&) {},
      "No effect: a library is internal by its name, wherever it is");
  options.refused("--max-library-functions", "leave a large library out with -ME");
  add_patterns(options, "--internal-function-include", selection.internal_function_include,
               "Do not count these functions as internal");
  add_patterns(options, "--internal-module-include", selection.internal_module_include,
               "Do not count these modules as internal");
  add_patterns(options, "--instruction-exclude", selection.instruction_exclude,
               "Leave functions with such an instruction (AT&T syntax) alone");
  options.toggle("--internal-library-deps", internal_dependencies,
                 "What the appended internal libraries link to is internal too");
  options.list("--internal-library-append", selection.internal_libraries, "These are internal too")
      .label("LIB...");
  options.list("--internal-library-remove", selection.ordinary_libraries, "These are not internal")
      .label("LIB...");
  options.list("--linkage", selection.linkages, "Take only functions with this linkage")
      .choices({"global", "local", "weak", "unique", "unknown"});
  options.list("--visibility", selection.visibilities, "Take only functions with this visibility")
      .choices({"default", "hidden", "protected", "internal", "unknown"});
}

void InstrumentFlags::declare_runtime(Options& options) {
  begin_group(options, "Runtime");
  options.list("--label", labels_, "Name functions as: return name(args) [file:line]")
      .choices({"file", "line", "return", "args"});
  options
      .list("-C,--config", config_files, "rocprof-sys settings; a rewritten file keeps the paths")
      .label("FILE...");
  options.list("--env", probes.environment, "Defaults for the program's environment")
      .label("NAME=VALUE...");
  options.toggle("--mpi", mpi, "Record MPI calls, in whichever program makes them");
}

void InstrumentFlags::declare_granularity(Options& options) {
  begin_group(options, "Granularity");
  options.toggle("-l,--instrument-loops", probes.time_loops, "Time outermost loops too");
  options
      .value("-i,--min-instructions", min_instructions_,
             fmt::format("Skip functions with fewer instructions (default {})", as_amd_ ? 1024 : 0))
      .label("N");
  options
      .value("-r,--min-address-range", min_address_range_,
             fmt::format("Skip functions with fewer bytes (default {})", as_amd_ ? 4096 : 0))
      .label("N");
  options
      .value("--min-instructions-loop", min_instructions_loop_, "As -i, for functions with loops")
      .label("N");
  options
      .value("--min-address-range-loop", min_address_range_loop_, "As -r, for functions with loops")
      .label("N");
  const auto set_coverage = [this](const Words& words) {
    coverage_ = words.empty() ? "function" : words[0];
  };
  options.each("--coverage", 0, 1, set_coverage, "Count how often each of these runs")
      .choices({"none", "function", "basic_block"});
  options.toggle("--dynamic-callsites", probes.selection.dynamic_callsites,
                 "Add the functions that call through a pointer");
  without_meaning(options, "--traps", 0, 1, "probes never trap").label("[BOOL]");
  without_meaning(options, "--loop-traps", 0, 1, "probes never trap").label("[BOOL]");
  options.toggle("--allow-overlapping", probes.selection.allow_overlapping,
                 "Take functions that share code or have several entries");
  without_meaning(options, "--parse-all-modules", 0, 1, "they always are").label("[BOOL]");
}

void InstrumentFlags::declare_dyninst(Options& options) {
  begin_group(options, "Dyninst");
  without_meaning(options, "-b,--batch-size", 1, 1, "Dyninst is not used").label("N");
  without_meaning(options, "--dyninst-rt", 1, kUnlimited, "Dyninst is not used").label("PATH...");
  without_meaning(options, "--dyninst-options", 0, kUnlimited, "Dyninst is not used")
      .label("NAME...");
}

}  // namespace waveprof::cli
