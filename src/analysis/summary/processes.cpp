#include "analysis/summary/processes.h"

namespace waveprof::analysis {
namespace {

ProcessUse describe(const model::Catalog& catalog, const model::Process& process) {
  const bool is_ranked = (process.flags & model::Process::kRanked) != 0;
  return {.host = std::string(catalog[process.host]),
          .guid = std::string(catalog[process.guid]),
          .pid = process.pid,
          .pass = process.pass,
          .rank = is_ranked ? std::optional(process.rank) : std::nullopt,
          .command = std::string(catalog[process.command]),
          .start = process.start,
          .end = process.end,
          .complete = (process.flags & model::Process::kUnclosed) == 0};
}

}  // namespace

Work& Work::operator+=(const Work& more) {
  add_event(more.first(), more.last);
  samples += more.samples;
  cpu_ns += more.cpu_ns;
  kernels += more.kernels;
  kernel_ns += more.kernel_ns;
  copy_ns += more.copy_ns;
  peak_bytes = std::max(peak_bytes, more.peak_bytes);
  return *this;
}

std::optional<uint64_t> ProcessUse::duration_ns() const {
  const model::Time from = start != 0 ? start : work.first();
  const model::Time to = end > from ? end : work.last;
  return from != 0 && to >= from ? std::optional(to - from) : std::nullopt;
}

size_t Summary::thread_count() const {
  size_t count = 0;
  for (const ProcessUse& process : processes) count += process.tids.size();
  return count;
}

uint64_t Summary::host_peak_bytes() const {
  uint64_t most = 0;
  for (const ProcessUse& process : processes) most = std::max(most, process.work.peak_bytes);
  return most;
}

std::vector<ProcessUse> ProcessWork::by_process(const model::Catalog& catalog) const {
  std::vector<ProcessUse> processes;
  for (const model::Process& process : catalog.table<model::Process>()) {
    processes.push_back(describe(catalog, process));
  }
  for (const model::Thread& thread : catalog.all<model::Thread>()) {
    if (thread.tid != 0) processes[index_of(thread.process)].tids.push_back(thread.tid);
  }
  for (uint32_t id = 0; id < of_thread_.size(); ++id) {
    processes[index_of(catalog[model::ThreadId{id}].process)].work += of_thread_[id];
  }
  for (uint32_t id = 0; id < of_device_.size(); ++id) {
    processes[index_of(catalog[model::DeviceId{id}].process)].work += of_device_[id];
  }
  for (uint32_t id = 0; id < of_process_.size(); ++id) processes[id].work += of_process_[id];
  processes.erase(processes.begin());  // the catalog's "none"
  return processes;
}

Work ProcessWork::of_all() const {
  Work all;
  for (const Work& work : of_thread_) all += work;
  for (const Work& work : of_device_) all += work;
  return all;
}

}  // namespace waveprof::analysis
