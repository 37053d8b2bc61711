#include "launch/grace.h"

#include <unistd.h>

#include <map>

#include "capture/clock.h"
#include "launch/host/tasks.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kGraceNs = 300'000'000;
constexpr uint64_t kLongestGraceNs = 5'000'000'000;

uint64_t cpu_time_of(uint32_t pid) {
  return scheduler_times({pid, pid}).value_or(SchedulerTimes{}).running_ns;
}

// On a busy machine, a process may spend its grace waiting for a CPU or a disk.
bool is_held_up(uint32_t pid, uint64_t cpu_ns_before) {
  const char state = state_letter({pid, pid});
  return (state == 'R' || state == 'D') && cpu_time_of(pid) < cpu_ns_before + kGraceNs;
}

}  // namespace

void give_grace(const std::vector<uint32_t>& pids) {
  const model::Time start = capture::nanoseconds();
  std::map<uint32_t, uint64_t> cpu_ns_before;
  for (const uint32_t pid : pids) cpu_ns_before[pid] = cpu_time_of(pid);
  while (!cpu_ns_before.empty() && capture::nanoseconds() < start + kLongestGraceNs) {
    usleep(2000);
    const bool is_over = capture::nanoseconds() > start + kGraceNs;
    std::erase_if(cpu_ns_before, [is_over](const auto& entry) {
      return !is_running(entry.first) || (is_over && !is_held_up(entry.first, entry.second));
    });
  }
}

}  // namespace waveprof::launch
