// Series that the launcher reads from outside the target.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "launch/index_set.h"
#include "launch/series/cpu_events.h"
#include "launch/series/gpu_sensors.h"
#include "launch/series/series_request.h"
#include "launch/watcher.h"

namespace waveprof::launch {

// CPU time and load, memory, faults, context switches and I/O of the target and its descendants.
std::shared_ptr<Watcher> make_process_watcher(const SeriesRequest& request);
// The frequency and load of the machine's CPUs. Absent ones are a warning.
std::shared_ptr<Watcher> make_cpu_watcher(const SeriesRequest& request, const IndexSet& cpus);
std::shared_ptr<Watcher> make_network_watcher(const SeriesRequest& request,
                                              const std::string& interface);
// Running totals over the target, its threads and its descendants. The events must be available.
std::shared_ptr<Watcher> make_counter_watcher(const SeriesRequest& request,
                                              std::vector<CpuEvent> events);
std::shared_ptr<Watcher> make_gpu_watcher(const SeriesRequest& request,
                                          std::unique_ptr<GpuSensors> sensors);

}  // namespace waveprof::launch
