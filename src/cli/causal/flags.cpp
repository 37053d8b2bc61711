#include "cli/causal/flags.h"

#include "base/text.h"

namespace waveprof::cli {
namespace {

using Words = Options::Words;

constexpr const char* kSpeedupSetting = "CAUSAL_FIXED_SPEEDUP";

struct GroupFlag {
  const char* names;
  const char* setting;
  const char* help;
};
constexpr GroupFlag kGroupFlags[] = {
    {"-s,--speedups", kSpeedupSetting, "Speed-ups in percent, such as 0,10,20-50 or 0-40:10"},
    {"-B,--binary-scope", "CAUSAL_BINARY_SCOPE", "Only these binaries (default %MAIN%)"},
    {"-S,--source-scope", "CAUSAL_SOURCE_SCOPE", "Only these files, or FILE:LINE"},
    {"-F,--function-scope", "CAUSAL_FUNCTION_SCOPE", "Only these functions"},
    {"-BE,--binary-exclude", "CAUSAL_BINARY_EXCLUDE", "Not these binaries"},
    {"-SE,--source-exclude", "CAUSAL_SOURCE_EXCLUDE", "Not these files or lines"},
    {"-FE,--function-exclude", "CAUSAL_FUNCTION_EXCLUDE", "Not these functions"},
};

launch::CausalOptions::Scope scope_of(const launch::Settings& settings, const std::string& kind) {
  const auto patterns = [&](const char* part) {
    const std::vector<std::string_view> pieces =
        split(settings.text("CAUSAL_" + kind + part), ";\t");
    return std::vector<std::string>(pieces.begin(), pieces.end());
  };
  return {patterns("_SCOPE"), patterns("_EXCLUDE")};
}

}  // namespace

void CausalCommandFlags::declare(Options& options) {
  const auto set = [&](const char* names, const char* setting, int min_words, const char* help) {
    const auto action = [this, setting](const Words& words) {
      settings.set(setting, words.empty() ? "true" : words[0]);
    };
    return options.each(names, min_words, 1, action, help)
        .label(min_words == 0 ? "[BOOL]" : "VALUE");
  };
  options.group("Experiments");
  set("-m,--mode", "CAUSAL_MODE", 1, "What to speed up: function (the default) or line");
  set("-e,--end-to-end", "CAUSAL_END_TO_END", 0,
      "One experiment for each whole run, which needs no progress points");
  options.value("-n,--iterations", iterations, "Repeat all runs this often").label("N");
  set("-w,--wait", "CAUSAL_DELAY", 1, "Time before the first experiment").label("SECONDS");
  set("-d,--duration", "CAUSAL_DURATION", 1, "Start none after this long").label("SECONDS");
  set("-b,--backend", "CAUSAL_BACKEND", 1, "What interrupts threads: auto, perf or timer");
  options.value("--sample-hz", sample_hz, "Samples per second of CPU time (default 1000)")
      .label("HZ");
  options.value("-l,--launcher", launcher, "After mpirun or the like: the program that is %MAIN%")
      .label("REGEX");

  options.group("Each word is a group, and each combination of groups is a run; ; joins patterns");
  for (const GroupFlag& flag : kGroupFlags) {
    options.list(flag.names, groups[flag.setting], flag.help).label("GROUP...");
  }

  options.group("Files");
  set("--output-directory", "OUTPUT_PATH", 1, "Where causal/ is made").label("DIR");
  set("-o,--output-name", "CAUSAL_FILE", 1, "The files' name (default experiments)").label("NAME");
  set("-r,--reset", "CAUSAL_FILE_RESET", 0,
      "Replace earlier experiments instead of adding to them");
  const auto set_files = [this](const Words& files) {
    settings.set("CONFIG_FILE", join(files, ":"));
  };
  options.each("-c,--config", 0, Options::kUnlimited, set_files, "Read settings").label("FILE...");
  const auto set_folder = [this](const Words& words) {
    config_folder = words.empty() ? "rocprof-sys-causal-config" : words[0];
  };
  options.each("-g,--generate-configs", 0, 1, set_folder, "Save each run's settings")
      .label("[DIR]");
  options.toggle("--no-defaults", no_defaults, "Use a dated folder, and no Kokkos progress points");

  options.group("Messages");
  set("-v,--verbose", "VERBOSE", 1, "1 names each run").label("N");
  set("--debug", "DEBUG", 0, "As --verbose 1");
  set("--monochrome", "MONOCHROME", 0, "No meaning here: there is no colour");
}

std::vector<launch::Settings> CausalCommandFlags::combinations() const {
  std::vector<launch::Settings> runs{settings};
  for (const auto& [setting, values] : groups) {
    if (values.empty()) continue;
    std::vector<launch::Settings> product;
    for (const launch::Settings& run : runs) {
      for (const std::string& value : values) product.emplace_back(run).set(setting, value);
    }
    runs = std::move(product);
  }
  for (launch::Settings& run : runs) run.load();
  return runs;
}

launch::CausalOptions causal_options(const launch::Settings& settings, std::string_view speedups) {
  launch::CausalOptions options{
      .by_line = settings.text("CAUSAL_MODE") == "line",
      .binaries = scope_of(settings, "BINARY"),
      .sources = scope_of(settings, "SOURCE"),
      .functions = scope_of(settings, "FUNCTION"),
      .skip_library_internals = settings.flag("CAUSAL_FUNCTION_EXCLUDE_DEFAULTS"),
      .speedups = launch::parse_speedups(settings.text(kSpeedupSetting)),
      .end_to_end = settings.flag("CAUSAL_END_TO_END"),
      .delay_seconds = settings.real("CAUSAL_DELAY"),
      .duration_seconds = settings.real("CAUSAL_DURATION"),
      .seed = static_cast<uint64_t>(settings.integer("CAUSAL_RANDOM_SEED"))};
  if (options.speedups.empty()) options.speedups = launch::parse_speedups(speedups);
  return options;
}

}  // namespace waveprof::cli
