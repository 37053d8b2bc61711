// CPU counters, named by PAPI preset (PAPI_TOT_INS) or as libpfm does (perf::INSTRUCTIONS).
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace waveprof::launch {

struct CpuEvent {
  std::string name;
  std::string description;
  std::string problem;  // why it cannot be counted here; empty if it can
  // As in perf_event_attr.
  uint32_t type = 0;
  uint64_t config = 0;
  uint64_t config1 = 0;
  bool exclude_user = false;
  bool exclude_kernel = true;
};

CpuEvent find_cpu_event(const std::string& name);
// Those of `names` that can be counted; each of the others is a warning.
std::vector<CpuEvent> usable_cpu_events(const std::vector<std::string>& names);
// The presets, and what libpfm knows of this machine.
std::vector<CpuEvent> list_cpu_events();

// A descriptor that counts for thread `tid` and whatever it starts, or -1 with errno set. Reading
// it gives the count, the time enabled and the time running.
int open_cpu_event(const CpuEvent& event, uint32_t tid);

}  // namespace waveprof::launch
