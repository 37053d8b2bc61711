#include "compat/systems/causal_settings.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "compat/settings/config_file.h"

namespace waveprof::compat {
namespace {

using launch::CausalOptions;

constexpr std::string_view kBackends[] = {"auto", "perf", "timer"};  // in the enum's order

constexpr std::pair<const char*, CausalOptions::Scope CausalOptions::*> kScopes[] = {
    {"CAUSAL_BINARY", &CausalOptions::binaries},
    {"CAUSAL_SOURCE", &CausalOptions::sources},
    {"CAUSAL_FUNCTION", &CausalOptions::functions},
};

CausalOptions options_of(const Settings& settings) {
  CausalOptions options{.by_line = settings.text("CAUSAL_MODE") == "line",
                        .skip_library_internals = settings.flag("CAUSAL_FUNCTION_EXCLUDE_DEFAULTS"),
                        .speedups = launch::parse_speedups(settings.text("CAUSAL_FIXED_SPEEDUP")),
                        .end_to_end = settings.flag("CAUSAL_END_TO_END"),
                        .delay_seconds = settings.real("CAUSAL_DELAY"),
                        .duration_seconds = settings.real("CAUSAL_DURATION"),
                        .seed = static_cast<uint64_t>(settings.integer("CAUSAL_RANDOM_SEED"))};
  for (const auto& [name, scope] : kScopes) {
    options.*scope = {launch::parse_patterns(settings.text(fmt::format("{}_SCOPE", name))),
                      launch::parse_patterns(settings.text(fmt::format("{}_EXCLUDE", name)))};
  }
  return options;
}

Settings settings_of(const CausalRequest& request) {
  Settings settings;
  const auto set = [&settings](std::string_view name, const auto& value) {
    settings.set(name, fmt::format("{}", value));
  };
  const CausalOptions& options = request.options;
  set("CAUSAL_MODE", options.by_line ? "line" : "function");
  set("CAUSAL_FUNCTION_EXCLUDE_DEFAULTS", options.skip_library_internals);
  set("CAUSAL_FIXED_SPEEDUP", launch::comma_separated(options.speedups));
  set("CAUSAL_END_TO_END", options.end_to_end);
  set("CAUSAL_DELAY", options.delay_seconds);
  set("CAUSAL_DURATION", options.duration_seconds);
  set("CAUSAL_RANDOM_SEED", options.seed);
  for (const auto& [name, scope] : kScopes) {
    set(fmt::format("{}_SCOPE", name), join((options.*scope).include, ";"));
    set(fmt::format("{}_EXCLUDE", name), join((options.*scope).exclude, ";"));
  }
  set("CAUSAL_BACKEND", kBackends[static_cast<int>(request.backend)]);
  set("CAUSAL_FILE", request.file);
  set("CAUSAL_FILE_RESET", request.reset);
  return settings;
}

}  // namespace

CausalRequest::Backend parse_causal_backend(const std::string& word) {
  const auto* found = std::ranges::find(kBackends, to_lower(word));
  if (found == std::end(kBackends)) fail_usage("'{}' is not one of auto, perf, timer", word);
  return static_cast<CausalRequest::Backend>(found - kBackends);
}

void apply_causal_settings(const std::vector<std::string>& config_files,
                           const std::vector<std::string>& command, CausalRequest& request) {
  Settings settings;
  settings.set_config_files(config_files);
  settings.set_default("OUTPUT_PATH", request.place.folder);
  settings.set_default("TIME_OUTPUT", request.place.dated ? "on" : "off");
  settings.set_default("USE_KOKKOSP", request.kokkos_progress ? "on" : "off");
  settings.load();
  request = {.options = options_of(settings),
             .backend = parse_causal_backend(settings.text("CAUSAL_BACKEND")),
             .kokkos_progress = settings.flag("USE_KOKKOSP"),
             .environment = settings.exports(),
             .place = output_place(settings, command),
             .file = settings.text("CAUSAL_FILE"),
             .reset = settings.flag("CAUSAL_FILE_RESET"),
             .verbose = settings.integer("VERBOSE") >= 1 || settings.flag("DEBUG")};
}

std::string causal_config(const CausalRequest& request) {
  const Settings settings = settings_of(request);
  std::string text;
  for (const Setting& setting : all_settings()) {
    const std::string& value = settings.text(setting.name);
    if (value != setting.initial && setting.section == "causal")
      text += fmt::format("{} = {}\n", setting.variable(), as_text_value(setting, value));
  }
  return text;
}

}  // namespace waveprof::compat
