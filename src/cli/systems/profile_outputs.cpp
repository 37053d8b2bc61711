#include <sys/stat.h>

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "cli/systems/outputs.h"
#include "launch/settings/collectors.h"
#include "report/call_graph/call_graph_view.h"

namespace waveprof::cli {
namespace {

using analysis::CallGraph;
using Kind = analysis::Component::Kind;
using launch::Settings;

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
  report::NumberStyle style{kind == Kind::kPercent ? "%" : ""};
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

analysis::CallGraphOptions profile_options(const Settings& settings) {
  using Shape = analysis::CallGraphOptions::Shape;
  return {settings.flag("FLAT_PROFILE")       ? Shape::kFlat
          : settings.flag("TIMELINE_PROFILE") ? Shape::kTimeline
                                              : Shape::kTree,
          static_cast<uint32_t>(std::min<int64_t>(settings.integer("MAX_DEPTH"), 1 << 30)),
          settings.flag("COLLAPSE_THREADS"), settings.flag("COLLAPSE_PROCESSES")};
}

// A counter's name holds colons, and may hold slashes.
std::string file_stem(std::string name) {
  name = replace_all(name, "::", "_");
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; };
  std::replace_if(name.begin(), name.end(), is_odd, '_');
  return name;
}

// The newest STEM.json or STEM-NUMBER.json under the input folder; in a job, that of this rank.
std::string earlier_file(const OutputRequest& request, const std::string& stem) {
  const Settings& settings = request.settings;
  const char* setting = settings.text("INPUT_PATH").empty() ? "OUTPUT_PATH" : "INPUT_PATH";
  const std::string folder = request.keys.expand(settings.text(setting));
  const std::string wanted = "/" + request.keys.expand(settings.text("INPUT_PREFIX")) + stem;
  if (!is_folder(folder)) return "";
  std::pair<std::pair<time_t, long>, std::string> newest;
  for (const std::string& path : list_files_under(folder)) {
    const size_t at = path.rfind(wanted);
    if (at == std::string::npos || !path.ends_with(".json")) continue;
    const std::string number =
        path.substr(at + wanted.size(), path.size() - at - wanted.size() - 5);
    const std::optional<int64_t> negated = parse_integer(number);
    const int rank = job_place().rank;
    struct stat status{};
    if ((number.empty() || (negated && (rank < 0 || -*negated == rank))) &&
        stat(path.c_str(), &status) == 0) {
      newest = std::max(newest, {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, path});
    }
  }
  return newest.second;
}

void write_profile(const OutputRequest& request, const CallGraph& profile, const std::string& stem,
                   OutputFiles& files) {
  const Settings& settings = request.settings;
  const report::NumberStyle style = number_style(settings, profile.kind);
  const bool to_files = settings.flag("FILE_OUTPUT");
  const bool as_text = to_files && settings.flag("TEXT_OUTPUT");
  if (as_text || settings.flag("COUT_OUTPUT")) {
    const std::string text = report::call_graph_text(profile, style, settings.integer("MAX_WIDTH"));
    if (settings.flag("COUT_OUTPUT")) fmt::print(request.console, "{}\n", text);
    if (as_text) write_file(files.path(stem + ".txt"), text);
    if (as_text) files.written(files.path(stem + ".txt"));
  }
  const report::CallGraphJsonParts parts{settings.flag("JSON_OUTPUT"),
                                         settings.flag("TREE_OUTPUT")};
  if (to_files && (parts.rows || parts.tree)) {
    report::write_call_graph_json(profile, style, parts, files.path(stem + ".json"));
    files.written(files.path(stem + ".json"));
  }
}

}  // namespace

void write_profiles(const OutputRequest& request, const model::Trace& trace, OutputFiles& files) {
  const analysis::CallGraphOptions options = profile_options(request.settings);
  std::vector<CallGraph> profiles = analysis::region_call_graphs(
      trace, launch::chosen_components(request.settings), request.counters, options);
  for (CallGraph& sampled : analysis::sample_call_graphs(trace, options)) {
    profiles.push_back(std::move(sampled));
  }
  for (const CallGraph& profile : profiles) {
    const std::string stem = file_stem(profile.name);
    // The earlier file is read first, since this run's may replace it.
    if (request.settings.flag("DIFF_OUTPUT")) {
      if (const std::string earlier = earlier_file(request, stem); earlier.empty()) {
        warn("there is no earlier {}.json to compare with", stem);
      } else {
        const CallGraph before = report::read_call_graph_json(earlier, profile.name);
        write_profile(request, analysis::difference(profile, before), stem + ".diff", files);
      }
    }
    write_profile(request, profile, stem, files);
  }
}

}  // namespace waveprof::cli
