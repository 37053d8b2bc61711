#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "launch/series/watchers.h"
#include "launch/settings/collectors.h"
#include "launch/settings/windows.h"

namespace waveprof::launch {
namespace {

using analysis::Component;

constexpr double kFastestHz = 10'000;
constexpr double kSlowestHz = 0.001;
// Starting a GPU's management library is slow, and a short program should not wait for it.
constexpr uint64_t kUnrequestedGpuDelayNs = 250'000'000;

SeriesRequest series_request(const Settings& settings) {
  const double own_hz = settings.real("PROCESS_SAMPLING_FREQ");
  const double hz = own_hz > 0 ? own_hz : settings.real("SAMPLING_FREQ");
  const double own_duration = settings.real("PROCESS_SAMPLING_DURATION");
  SeriesRequest request{
      seconds_to_ns(1 / std::clamp(hz, kSlowestHz, kFastestHz)),
      seconds_to_ns(settings.real("PROCESS_SAMPLING_DELAY")),
      seconds_to_ns(own_duration >= 0 ? own_duration : settings.real("SAMPLING_DURATION")),
      settings.indexes("SAMPLING_GPUS").members()};
  for (const std::string& metric : settings.list("AMD_SMI_METRICS")) {
    if (metric == "all") request.gpu_metrics = Settings().list("AMD_SMI_METRICS");
    if (metric.ends_with("_activity")) {
      warn("ROCPROFSYS_AMD_SMI_METRICS: {} is not recorded", metric);
    } else if (metric != "all" && metric != "none") {
      request.gpu_metrics.push_back(metric);
    }
  }
  return request;
}

void add_gpu_series(const Settings& settings, SeriesRequest request, Plan& plan) {
  if (settings.indexes("SAMPLING_GPUS").is_none() || request.gpu_metrics.empty()) return;
  // Generated config files name every setting, so a line in one is no request.
  const bool requested =
      settings.origin("USE_AMD_SMI") > Settings::Origin::kFile || !request.gpus.empty();
  if (!requested) request.delay_ns = std::max(request.delay_ns, kUnrequestedGpuDelayNs);
  const size_t before = plan.watchers.size();
  for (std::unique_ptr<GpuSensors>& sensors : installed_gpu_sensors()) {
    plan.watchers.push_back(make_gpu_watcher(request, std::move(sensors)));
  }
  if (requested && plan.watchers.size() == before) {
    warn("no GPU series: neither NVML (libnvidia-ml.so.1) nor AMD SMI (libamd_smi.so) is there");
  }
}

// Config files may name components of timemory that are not here; only a misspelling is an error.
void check_components(const Settings& settings) {
  std::vector<std::string> names;
  for (const Component& known : analysis::components()) names.emplace_back(known.name);
  const std::string where = settings.where("TIMEMORY_COMPONENTS");
  for (const std::string& name : settings.list("TIMEMORY_COMPONENTS")) {
    if (analysis::find_component(name) != nullptr || name.starts_with("sampling_")) continue;
    const std::string guess = nearest(name, names);
    if (!guess.empty()) fail("{}: unknown component '{}'; did you mean {}?", where, name, guess);
    warn("{}: there is no component '{}'; 'waveprof avail -C' lists them", where, name);
  }
}

// Has the agent read what the profiles need where regions begin and end. Returns whether spans
// without such readings need the process's series.
bool add_region_readings(const Settings& settings, const std::vector<CpuEvent>& events,
                         Plan& plan) {
  const std::vector<const Component*> components = chosen_components(settings);
  if (!settings.flag("PROFILE") && !settings.flag("FLAT_PROFILE")) return false;
  uint64_t quantities = 0;
  for (const Component* component : components) {
    if (component->quantity) quantities |= uint64_t{1} << static_cast<int>(*component->quantity);
    if (component->quantity == model::HostQuantity::kThreadCpuTime) plan.off_cpu = true;
  }
  if (quantities == 0 && events.empty()) return false;
  plan.preload.push_back(collector_library("readings"));
  plan.environment["WAVEPROF_REGION_QUANTITIES"] = std::to_string(quantities);
  for (size_t i = 0; i < events.size(); ++i) {
    const CpuEvent& event = events[i];
    plan.environment[fmt::format("WAVEPROF_REGION_COUNTER_{}", i)] =
        fmt::format("{} {} {} {:d} {:d} {}", event.type, event.config, event.config1,
                    event.exclude_user, event.exclude_kernel, event.name);
  }
  return quantities != 0;
}

}  // namespace

std::vector<const Component*> chosen_components(const Settings& settings) {
  std::vector<const Component*> chosen;
  for (const std::string& name : settings.list("TIMEMORY_COMPONENTS")) {
    const Component* component = analysis::find_component(name);
    if (component != nullptr &&
        std::find(chosen.begin(), chosen.end(), component) == chosen.end()) {
      chosen.push_back(component);
    }
  }
  return chosen;
}

std::vector<std::string> add_series(const Settings& settings, Plan& plan) {
  check_components(settings);
  const SeriesRequest request = series_request(settings);
  const std::vector<CpuEvent> events = usable_cpu_events(settings.list("PAPI_EVENTS"));
  const bool allowed = settings.flag("USE_PROCESS_SAMPLING");
  const bool profile_needs_series = add_region_readings(settings, events, plan);
  if (periods_follow_cpu_time(settings)) {
    plan.watchers.push_back(make_process_watcher({request.period_ns}));
  } else if (allowed && (settings.flag("CPU_FREQ_ENABLED") || profile_needs_series)) {
    plan.watchers.push_back(make_process_watcher(request));
  }
  if (const IndexSet cpus = settings.indexes("SAMPLING_CPUS"); allowed && !cpus.is_none()) {
    plan.watchers.push_back(make_cpu_watcher(request, cpus));
  }
  if (const std::string& name = settings.text("NETWORK_INTERFACE"); allowed && !name.empty()) {
    plan.watchers.push_back(make_network_watcher(request, name));
  }
  if (allowed && settings.flag("USE_AMD_SMI")) add_gpu_series(settings, request, plan);
  if (!events.empty()) plan.watchers.push_back(make_counter_watcher({request.period_ns}, events));
  std::vector<std::string> names;
  names.reserve(events.size());
  for (const CpuEvent& event : events) names.push_back(event.name);
  return names;
}

}  // namespace waveprof::launch
