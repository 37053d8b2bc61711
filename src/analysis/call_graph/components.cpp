#include "analysis/call_graph/components.h"

#include "base/text.h"

namespace waveprof::analysis {
namespace {

using enum Component::Kind;
using enum model::HostQuantity;

constexpr Component kComponents[] = {
    {"wall_clock", kTime, {}, "Elapsed time", "real_clock monotonic_clock monotonic_raw_clock"},
    {"cpu_clock", kTime, kCpuTime, "CPU time of the whole process"},
    {"cpu_util", kPercent, kCpuTime, "The process's CPU time over elapsed time"},
    {"process_cpu_clock", kTime, kCpuTime, "CPU time of the whole process"},
    {"process_cpu_util", kPercent, kCpuTime, "The process's CPU time over elapsed time"},
    {"thread_cpu_clock", kTime, kThreadCpuTime, "CPU time of the region's thread"},
    {"thread_cpu_util", kPercent, kThreadCpuTime, "The thread's CPU time over elapsed time"},
    {"user_clock", kTime, kUserTime, "The process's CPU time in user mode", "user_mode_time"},
    {"system_clock", kTime, kSystemTime, "The process's CPU time in the kernel",
     "sys_clock kernel_mode_time"},
    {"peak_rss", kMemory, kPeakMemory, "Rise of the most memory that was ever resident"},
    {"page_rss", kMemory, kResidentMemory, "Change in resident memory"},
    {"virtual_memory", kMemory, kVirtualMemory, "Change in mapped memory"},
    {"num_minor_page_faults", kCount, kMinorFaults, "Page faults served from memory"},
    {"num_major_page_faults", kCount, kMajorFaults, "Page faults that read from storage"},
    {"voluntary_context_switch", kCount, kVoluntarySwitches, "Times that a thread blocked"},
    {"priority_context_switch", kCount, kInvoluntarySwitches, "Times that a thread was preempted"},
    {"read_char", kMemory, kBytesRead, "Bytes passed to read calls"},
    {"written_char", kMemory, kBytesWritten, "Bytes passed to write calls", "write_char"},
    {"read_bytes", kMemory, kStorageBytesRead, "Bytes read from storage"},
    {"written_bytes", kMemory, kStorageBytesWritten, "Bytes sent to storage", "write_bytes"},
    {"trip_count", kCalls, {}, "Times that the region was entered"},
    {"papi_array", kCounters, {}, "The CPU counters of ROCPROFSYS_PAPI_EVENTS", "papi papi_vector"},
    {"network_stats", kCounters, {}, "The bytes and packets of ROCPROFSYS_NETWORK_INTERFACE"},
};

}  // namespace

std::span<const Component> components() {
  return kComponents;
}

const Component* find_component(std::string_view name) {
  const std::string lower = to_lower(name);
  for (const Component& component : kComponents) {
    if (component.name == lower) return &component;
    for (const std::string_view alias : split(component.aliases, " ")) {
      if (alias == lower) return &component;
    }
  }
  return nullptr;
}

}  // namespace waveprof::analysis
