#include <algorithm>

#include "base/error.h"
#include "compat/systems/translate.h"
#include "compat/systems/windows.h"

namespace waveprof::compat {
namespace {

using launch::SeriesPlan;

constexpr std::string_view kUnreadGpuMetrics[] = {"vcn_activity", "jpeg_activity", "xgmi", "pcie",
                                                  "sdma_usage"};

std::vector<std::string> gpu_metrics(const Settings& settings) {
  std::vector<std::string> metrics;
  for (const std::string& metric : settings.list("AMD_SMI_METRICS")) {
    if (metric == "all") metrics = launch::SeriesRequest().gpu_metrics;
    if (metric.ends_with("_clock")) {
      if (std::ranges::count(metrics, "clock") == 0) metrics.emplace_back("clock");
    } else if (std::ranges::count(kUnreadGpuMetrics, metric) > 0) {
      warn("ROCPROFSYS_AMD_SMI_METRICS: {} is not recorded", metric);
    } else if (metric != "all" && metric != "none") {
      metrics.push_back(metric);
    }
  }
  return metrics;
}

SeriesPlan::Gpus gpu_series(const Settings& settings) {
  const launch::IndexSet gpus = settings.indexes("SAMPLING_GPUS");
  if (!settings.flag("USE_AMD_SMI") || gpus.is_none()) return SeriesPlan::Gpus::kOff;
  return settings.asked_for("USE_AMD_SMI") || !gpus.members().empty()
             ? SeriesPlan::Gpus::kOn
             : SeriesPlan::Gpus::kInLongRuns;
}

}  // namespace

std::vector<NetworkEvent> network_events(const Settings& settings) {
  std::vector<NetworkEvent> events;
  std::string interface = settings.text("NETWORK_INTERFACE");
  for (const std::string& name : settings.list("PAPI_EVENTS")) {
    const std::optional<NetworkEvent> event = find_network_event(name);
    if (!event) continue;
    if (interface.empty()) interface = event->interface;
    if (event->interface != interface) {
      fail("{}: a run reads one network interface, not both {} and {}",
           settings.where("PAPI_EVENTS"), interface, event->interface);
    }
    events.push_back(*event);
  }
  return events;
}

void add_series(const Settings& settings, SeriesPlan& series) {
  const double own_duration = settings.real("PROCESS_SAMPLING_DURATION");
  series.request = {.delay_ns = seconds_to_ns(settings.real("PROCESS_SAMPLING_DELAY")),
                    .duration_ns = seconds_to_ns(
                        own_duration >= 0 ? own_duration : settings.real("SAMPLING_DURATION")),
                    .gpus = settings.indexes("SAMPLING_GPUS").members(),
                    .gpu_metrics = gpu_metrics(settings)};
  const double own_hz = settings.real("PROCESS_SAMPLING_FREQ");
  series.set_rate(own_hz > 0 ? own_hz : settings.real("SAMPLING_FREQ"));
  std::vector<std::string> events = settings.list("PAPI_EVENTS");
  std::erase_if(events,
                [](const std::string& name) { return find_network_event(name).has_value(); });
  series.counters = launch::usable_cpu_events(events);
  if (settings.flag("USE_PROCESS_SAMPLING")) {
    if (settings.flag("CPU_FREQ_ENABLED")) series.process = SeriesPlan::Process::kOn;
    series.cpus = settings.indexes("SAMPLING_CPUS");
    series.network_interface = settings.text("NETWORK_INTERFACE");
    series.gpus = gpu_series(settings);
  }
  if (const std::vector<NetworkEvent> traffic = network_events(settings); !traffic.empty())
    series.network_interface = traffic[0].interface;
  if (periods_follow_cpu_time(settings)) series.process = SeriesPlan::Process::kThroughout;
}

}  // namespace waveprof::compat
