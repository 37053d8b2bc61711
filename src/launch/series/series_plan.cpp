#include "launch/series/series_plan.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/variables.h"
#include "launch/series/watchers.h"

namespace waveprof::launch {
namespace {

constexpr double kFastestHz = 10'000;
constexpr double kSlowestHz = 0.001;
constexpr uint64_t kLongRunNs = 250'000'000;

void add_gpu_watchers(SeriesRequest request, bool was_asked_for, Watchers& watchers) {
  if (!was_asked_for) request.delay_ns = std::max(request.delay_ns, kLongRunNs);
  std::vector<std::unique_ptr<GpuSensors>> installed = installed_gpu_sensors();
  if (was_asked_for && installed.empty()) {
    warn("no GPU series: neither NVML (libnvidia-ml.so.1) nor AMD SMI (libamd_smi.so) is there");
  }
  for (std::unique_ptr<GpuSensors>& sensors : installed) {
    watchers.push_back(make_gpu_watcher(request, std::move(sensors)));
  }
}

}  // namespace

void SeriesPlan::set_rate(double hertz) {
  request.period_ns = std::llround(1e9 / std::clamp(hertz, kSlowestHz, kFastestHz));
}

void SeriesPlan::add_variables(Variables& variables) const {
  if (!reads_at_regions()) return;
  uint64_t bits = 0;
  for (const model::HostQuantity quantity : region_quantities) {
    bits |= uint64_t{1} << static_cast<int>(quantity);
  }
  variables[variable::kRegionQuantities] = std::to_string(bits);
  for (size_t i = 0; counts_regions && i < counters.size(); ++i) {
    const CpuEvent& event = counters[i];
    variables[variable::kRegionCounter + std::to_string(i)] =
        fmt::format("{} {} {} {:d} {:d} {}", event.type, event.config, event.config1,
                    event.exclude_user, event.exclude_kernel, event.name);
  }
}

void SeriesPlan::add_watchers(Watchers& watchers) const {
  const SeriesRequest throughout{.period_ns = request.period_ns};
  if (process != Process::kOff)
    watchers.push_back(make_process_watcher(process == Process::kOn ? request : throughout));
  if (!cpus.is_none()) watchers.push_back(make_cpu_watcher(request, cpus));
  if (!network_interface.empty())
    watchers.push_back(make_network_watcher(request, network_interface));
  if (gpus != Gpus::kOff && !request.gpu_metrics.empty())
    add_gpu_watchers(request, gpus == Gpus::kOn, watchers);
  if (!counters.empty()) watchers.push_back(make_counter_watcher(throughout, counters));
}

}  // namespace waveprof::launch
