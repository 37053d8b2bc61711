// Quantities that are read over time.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "launch/index_set.h"
#include "launch/series/cpu_events.h"
#include "launch/series/series_request.h"
#include "launch/variables.h"
#include "launch/watcher.h"
#include "model/host_series.h"

namespace waveprof::launch {

struct SeriesPlan {
  enum class Process { kOff, kOn, kThroughout };  // the last ignores the delay and the duration
  // Starting a GPU's management library is slow, and a short program should not wait for it unless
  // the user has asked.
  enum class Gpus { kOff, kInLongRuns, kOn };

  // Rates beyond what the launcher can keep are brought within it.
  void set_rate(double hertz);
  bool reads_at_regions() const {
    return !region_quantities.empty() || (counts_regions && !counters.empty());
  }
  void add_variables(Variables& variables) const;
  void add_watchers(Watchers& watchers) const;

  // Read by the launcher, from outside the program.
  SeriesRequest request;
  Process process = Process::kOff;
  IndexSet cpus = IndexSet::none();
  Gpus gpus = Gpus::kOff;
  std::string network_interface;
  std::vector<CpuEvent> counters;  // they must be available

  // Read by the agent, where regions begin and end.
  std::vector<model::HostQuantity> region_quantities;
  bool counts_regions = false;  // `counters` too
};

}  // namespace waveprof::launch
