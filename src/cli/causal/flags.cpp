#include "cli/causal/flags.h"

#include "base/error.h"
#include "base/text.h"

namespace waveprof::cli {
namespace {

using Words = Options::Words;
using launch::CausalOptions;
using Scope = CausalOptions::Scope;

struct GroupFlag {
  const char* names;
  const char* help;
  Scope CausalOptions::* scope = nullptr;  // null for the speed-ups
  Words Scope::* patterns = nullptr;
};

// The runs go through the later flags' groups first.
constexpr GroupFlag kGroupFlags[] = {
    {"-BE,--binary-exclude", "Not these binaries", &CausalOptions::binaries, &Scope::exclude},
    {"-B,--binary-scope", "Only these binaries (default %MAIN%)", &CausalOptions::binaries,
     &Scope::include},
    {"-s,--speedups", "Speed-ups in percent, such as 0,10,20-50 or 0-40:10"},
    {"-FE,--function-exclude", "Not these functions", &CausalOptions::functions, &Scope::exclude},
    {"-F,--function-scope", "Only these functions", &CausalOptions::functions, &Scope::include},
    {"-SE,--source-exclude", "Not these files or lines", &CausalOptions::sources, &Scope::exclude},
    {"-S,--source-scope", "Only these files, or FILE:LINE", &CausalOptions::sources,
     &Scope::include},
};

void apply(const GroupFlag& flag, const std::string& group, CausalOptions& options) {
  if (flag.scope == nullptr) {
    options.speedups = launch::parse_speedups(group);
  } else {
    options.*flag.scope.*flag.patterns = launch::parse_patterns(group);
  }
}

void declare_seconds(Options& options, const char* names, std::optional<double>& seconds,
                     const char* help) {
  const auto set = [&seconds](const Words& words) {
    parse_word(words[0], seconds);
    if (*seconds < 0) fail_usage("expected a number from 0, found '{}'", words[0]);
  };
  options.each(names, 1, 1, set, help).label("SECONDS");
}

}  // namespace

void CausalCommandFlags::declare(Options& options) {
  declare_experiments(options);
  options.group("Each word is a group, and each combination of groups is a run; ; joins patterns");
  for (size_t index = 0; index < std::size(kGroupFlags); ++index) {
    options.list(kGroupFlags[index].names, groups_[index], kGroupFlags[index].help)
        .label("GROUP...");
  }
  declare_files(options);
  options.group("Messages");
  options.value("-v,--verbose", verbosity_, "1 names each run").label("N");
  options.toggle("--debug", debug_, "As --verbose 1");
  options.toggle("--monochrome", monochrome_, "No meaning here: there is no colour");
}

void CausalCommandFlags::declare_experiments(Options& options) {
  options.group("Experiments");
  const auto set_mode = [this](const Words& words) {
    const std::string mode = to_lower(words[0]);
    if (mode != "function" && mode != "func" && mode != "line")
      fail_usage("'{}' is not one of function, func, line", words[0]);
    by_line_ = mode == "line";
  };
  options.each("-m,--mode", 1, 1, set_mode, "What to speed up: function (the default) or line");
  options.toggle("-e,--end-to-end", end_to_end_,
                 "One experiment for each whole run, which needs no progress points");
  options.value("-n,--iterations", iterations, "Repeat all runs this often").label("N");
  declare_seconds(options, "-w,--wait", delay_seconds_, "Time before the first experiment");
  declare_seconds(options, "-d,--duration", duration_seconds_, "Start none after this long");
  const auto set_backend = [this](const Words& words) {
    backend_ = compat::parse_causal_backend(words[0]);
  };
  options.each("-b,--backend", 1, 1, set_backend, "What interrupts threads: auto, perf or timer");
  options.value("--sample-hz", sample_hz, "Samples per second of CPU time (default 1000)")
      .label("HZ");
  options.value("-l,--launcher", launcher, "After mpirun or the like: the program that is %MAIN%")
      .label("REGEX");
}

void CausalCommandFlags::declare_files(Options& options) {
  options.group("Files");
  options.value("--output-directory", folder_, "Where causal/ is made").label("DIR");
  options.value("-o,--output-name", file_, "The files' name (default experiments)").label("NAME");
  options.toggle("-r,--reset", reset_, "Replace earlier experiments instead of adding to them");
  // Without a file, this keeps the default files from being read.
  const auto set_files = [this](const Words& files) {
    config_files = files.empty() ? Words{""} : files;
  };
  options.each("-c,--config", 0, Options::kUnlimited, set_files, "Read settings").label("FILE...");
  const auto set_folder = [this](const Words& words) {
    config_folder = words.empty() ? "rocprof-sys-causal-config" : words[0];
  };
  options.each("-g,--generate-configs", 0, 1, set_folder, "Save each run's settings")
      .label("[DIR]");
  options.toggle("--no-defaults", no_defaults, "Use a dated folder, and no Kokkos progress points");
}

std::vector<compat::CausalRequest> CausalCommandFlags::combinations(
    compat::CausalRequest base) const {
  CausalOptions& options = base.options;
  options.by_line = by_line_.value_or(options.by_line);
  options.end_to_end = end_to_end_.value_or(options.end_to_end);
  options.delay_seconds = delay_seconds_.value_or(options.delay_seconds);
  options.duration_seconds = duration_seconds_.value_or(options.duration_seconds);
  base.backend = backend_.value_or(base.backend);
  base.place.folder = folder_.value_or(base.place.folder);
  base.file = file_.value_or(base.file);
  base.reset = reset_.value_or(base.reset);
  base.verbose = debug_ || (verbosity_ ? *verbosity_ >= 1 : base.verbose);

  std::vector<compat::CausalRequest> runs{base};
  for (const auto& [index, groups] : groups_) {
    if (groups.empty()) continue;
    std::vector<compat::CausalRequest> product;
    for (const compat::CausalRequest& run : runs) {
      for (const std::string& group : groups)
        apply(kGroupFlags[index], group, product.emplace_back(run).options);
    }
    runs = std::move(product);
  }
  return runs;
}

}  // namespace waveprof::cli
