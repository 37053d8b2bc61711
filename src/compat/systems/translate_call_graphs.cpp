#include <algorithm>

#include "compat/systems/translate.h"

namespace waveprof::compat {
namespace {

using Kind = analysis::Component::Kind;

constexpr std::pair<std::string_view, double> kUnitSizes[] = {
    {"nsec", 1}, {"ns", 1},    {"usec", 1e3},    {"us", 1e3},      {"msec", 1e6},
    {"ms", 1e6}, {"sec", 1e9}, {"s", 1e9},       {"B", 1},         {"KB", 1e3},
    {"MB", 1e6}, {"GB", 1e9},  {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}};

report::NumberStyle number_style(const Settings& settings, Kind kind) {
  constexpr int64_t kMostDigits = 40;
  const std::string family = kind == Kind::kTime     ? "TIMING_"
                             : kind == Kind::kMemory ? "MEMORY_"
                                                     : "";
  // The family's own setting counts unless only the general one was given.
  const auto name = [&](const char* general) {
    return settings.given(general) && !settings.given(family + general) ? general
                                                                        : family + general;
  };
  report::NumberStyle style;
  if (!family.empty()) style.unit = settings.text(family + "UNITS");
  for (const auto& [unit, size] : kUnitSizes) {
    if (unit == style.unit) style.unit_size = size;
  }
  const int64_t precision = settings.integer(name("PRECISION"));
  const int64_t usual = kind == Kind::kTime ? 6 : kind == Kind::kMemory ? 3 : 1;
  style.precision = std::min(precision < 0 ? usual : precision, kMostDigits);
  style.width = std::clamp<int64_t>(settings.integer(name("WIDTH")), 1, kMostDigits);
  style.scientific = settings.flag(name("SCIENTIFIC"));
  return style;
}

analysis::CallGraphOptions graph_options(const Settings& settings) {
  using Shape = analysis::CallGraphOptions::Shape;
  return {settings.flag("FLAT_PROFILE")       ? Shape::kFlat
          : settings.flag("TIMELINE_PROFILE") ? Shape::kTimeline
                                              : Shape::kTree,
          static_cast<uint32_t>(std::min<int64_t>(settings.integer("MAX_DEPTH"), 1 << 30)),
          settings.flag("COLLAPSE_THREADS"), settings.flag("COLLAPSE_PROCESSES")};
}

}  // namespace

CallGraphOutputs call_graph_outputs(const Settings& settings) {
  const bool to_files = settings.flag("FILE_OUTPUT");
  CallGraphOutputs outputs{
      .wanted = settings.flag("PROFILE") || settings.flag("FLAT_PROFILE"),
      .components = find_components(settings.list("TIMEMORY_COMPONENTS"),
                                    settings.where("TIMEMORY_COMPONENTS")),
      .options = graph_options(settings),
      .may_add_process_series = settings.flag("USE_PROCESS_SAMPLING"),
      .times = number_style(settings, Kind::kTime),
      .memory = number_style(settings, Kind::kMemory),
      .counts = number_style(settings, Kind::kCount),
      .label_width = static_cast<size_t>(settings.integer("MAX_WIDTH")),
      .console = settings.flag("COUT_OUTPUT") ? stdout : nullptr,
      .as_text = to_files && settings.flag("TEXT_OUTPUT"),
      .json = {to_files && settings.flag("JSON_OUTPUT"), to_files && settings.flag("TREE_OUTPUT")}};
  outputs.network_events = network_events(settings);
  if (settings.flag("DIFF_OUTPUT")) {
    const std::string& folder = settings.text("INPUT_PATH");
    outputs.compared_with = {folder.empty() ? settings.text("OUTPUT_PATH") : folder,
                             settings.text("INPUT_PREFIX")};
  }
  return outputs;
}

}  // namespace waveprof::compat
