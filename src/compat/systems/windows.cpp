#include "compat/systems/windows.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/variables.h"
#include "compat/systems/translate.h"

namespace waveprof::compat {
namespace {

constexpr double kLongestSeconds = 1e9;

// The clocks are also known by their numbers in <time.h>.
bool is_cpu_clock(const Settings& settings, const char* setting, std::string_view word) {
  constexpr std::string_view kWallClocks[] = {"realtime",
                                              "monotonic",
                                              "monotonic_raw",
                                              "realtime_coarse",
                                              "monotonic_coarse",
                                              "boottime",
                                              "0",
                                              "1",
                                              "4",
                                              "5",
                                              "6",
                                              "7"};
  const std::string name = replace_all(to_lower(word), "clock_", "");
  if (name == "cputime" || name == "process_cputime_id" || name == "2") return true;
  if (std::find(std::begin(kWallClocks), std::end(kWallClocks), name) == std::end(kWallClocks)) {
    fail("{}: '{}' is not one of realtime, monotonic, boottime, cputime", settings.where(setting),
         word);
  }
  return false;
}

Period parse_period(const Settings& settings, const std::string& word) {
  const std::vector<std::string_view> fields = split(word, ":");
  const auto seconds = [&fields](size_t i) {
    const std::optional<double> value = i < fields.size() ? parse_real(fields[i]) : std::nullopt;
    return value >= 0 && value <= kLongestSeconds ? value : std::nullopt;
  };
  const std::optional<uint64_t> repeats = fields.size() > 2 ? parse_unsigned(fields[2]) : 1;
  if (!seconds(0) || !seconds(1) || !repeats || fields.size() > 4 ||
      *repeats * (*seconds(0) + *seconds(1)) > kLongestSeconds) {
    fail("{}: expected DELAY:DURATION[:REPEAT[:CLOCK]], found '{}'",
         settings.where("TRACE_PERIODS"), word);
  }
  return {seconds_to_ns(*seconds(0)), seconds_to_ns(*seconds(1)), *repeats};
}

bool sampler_has_own_window(const Settings& settings) {
  if (!samples_stacks(settings)) return false;
  const auto differs = [&](const char* own, const char* traces) {
    return settings.real(own) > 0 && settings.real(own) != settings.real(traces);
  };
  return differs("SAMPLING_DELAY", "TRACE_DELAY") ||
         differs("SAMPLING_CPUTIME_DELAY", "TRACE_DELAY") ||
         differs("SAMPLING_REALTIME_DELAY", "TRACE_DELAY") ||
         differs("SAMPLING_DURATION", "TRACE_DURATION");
}

}  // namespace

std::vector<Period> trace_periods(const Settings& settings) {
  std::vector<Period> periods;
  const Period first{seconds_to_ns(settings.real("TRACE_DELAY")),
                     seconds_to_ns(settings.real("TRACE_DURATION"))};
  if (first.delay_ns > 0 || first.length_ns > 0) periods.push_back(first);
  for (const std::string& word : settings.list("TRACE_PERIODS")) {
    periods.push_back(parse_period(settings, word));
  }
  return periods;
}

bool periods_follow_cpu_time(const Settings& settings) {
  const bool usual =
      is_cpu_clock(settings, "TRACE_PERIOD_CLOCK_ID", settings.text("TRACE_PERIOD_CLOCK_ID"));
  std::set<bool> clocks;
  if (settings.real("TRACE_DELAY") > 0 || settings.real("TRACE_DURATION") > 0) clocks.insert(usual);
  for (const std::string& word : settings.list("TRACE_PERIODS")) {
    const std::vector<std::string_view> fields = split(word, ":");
    clocks.insert(fields.size() == 4 ? is_cpu_clock(settings, "TRACE_PERIODS", fields[3]) : usual);
  }
  if (clocks.size() > 1) {
    fail("{}: windows cannot mix CPU time and wall time", settings.where("TRACE_PERIODS"));
  }
  return clocks.contains(true);
}

std::vector<std::string> region_names(const Settings& settings) {
  std::vector<std::string> names;
  for (const std::string_view name : split(settings.text("SELECTED_REGIONS"), ",")) {
    if (!trim(name).empty()) names.emplace_back(trim(name));
  }
  return names;
}

void add_windows(const Settings& settings, launch::Plan& plan) {
  if (settings.text("PERFETTO_BACKEND") != "inprocess") {
    fail("{}: there is no Perfetto daemon to write to; use inprocess",
         settings.where("PERFETTO_BACKEND"));
  }
  if (settings.text("PERFETTO_FILL_POLICY") != "discard") {
    plan.ring_bytes = std::max<int64_t>(1, settings.integer("PERFETTO_BUFFER_SIZE_KB")) * 1024;
  }
  const std::vector<Period> periods = trace_periods(settings);
  // The agent follows regions or periods. With both, the periods are applied to the output files.
  if (const std::vector<std::string> names = region_names(settings); !names.empty()) {
    plan.selected_regions = true;
    plan.environment[variable::kRegionNames] = join(names, ",");
    return;
  }
  if (periods_follow_cpu_time(settings) || sampler_has_own_window(settings)) return;
  if (!periods.empty()) plan.periods = periods;
}

}  // namespace waveprof::compat
