// The names of the series that describe a process. The launcher reads them at intervals; on request
// the agent also reads them where regions begin and end, into series of the region's thread.
#pragma once

#include <string_view>

namespace waveprof::model {

// Of a process with GPU work: 0 where collection pauses, and 1 where it resumes.
inline constexpr std::string_view kCollectingSeries = "gpu_collection";

enum class HostQuantity {
  kCpuTime,
  kUserTime,
  kSystemTime,
  kThreadCpuTime,
  kResidentMemory,
  kPeakMemory,
  kVirtualMemory,
  kMinorFaults,
  kMajorFaults,
  kVoluntarySwitches,
  kInvoluntarySwitches,
  kBytesRead,
  kBytesWritten,
  kStorageBytesRead,
  kStorageBytesWritten,
};

struct HostSeries {
  std::string_view name;
  std::string_view unit;
};

// In the order of HostQuantity.
inline constexpr HostSeries kHostSeries[] = {
    {"cpu_time", "ns"},
    {"user_time", "ns"},
    {"system_time", "ns"},
    {"thread_cpu_time", "ns"},
    {"resident_memory", "bytes"},
    {"peak_resident_memory", "bytes"},
    {"virtual_memory", "bytes"},
    {"minor_faults", "count"},
    {"major_faults", "count"},
    {"voluntary_switches", "count"},
    {"involuntary_switches", "count"},
    {"io_read", "bytes"},
    {"io_written", "bytes"},
    {"storage_read", "bytes"},
    {"storage_written", "bytes"},
};

constexpr const HostSeries& series_of(HostQuantity quantity) {
  return kHostSeries[static_cast<int>(quantity)];
}

}  // namespace waveprof::model
