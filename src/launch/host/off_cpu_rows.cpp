#include "launch/host/off_cpu_rows.h"

#include <bit>

namespace waveprof::launch {

void OffCpuRows::leaves(Task task, model::Time time, model::OffCpu::Reason reason) {
  open_[task.tid] = {task, {.start = time, .reason = reason}};
  if (reason == model::OffCpu::Reason::kBlocked) stacks_.begins(task.tid);
}

void OffCpuRows::forget(Task task) {
  open_.erase(task.tid);
  stacks_.forget(task);
}

void OffCpuRows::runs(uint32_t tid, model::Time time) {
  const auto open = open_.extract(tid);
  if (!open) return;
  const auto& [task, row] = open.mapped();
  const CollectionLog::Stretch whole{row.start, time};
  const std::vector<CollectionLog::Stretch> collected = reports_.collected(task.pid, whole);
  if (row.reason == model::OffCpu::Reason::kBlocked && stacks_.ends(tid, whole, collected)) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [start, end] : collected) {
    closed_.push_back({task, {.start = start, .end = end, .reason = row.reason}});
  }
}

void OffCpuRows::close_all(model::Time time) {
  while (!open_.empty()) runs(open_.begin()->first, time);
}

void OffCpuRows::hand_over(Observation& observation) {
  std::vector<Wait> waits;
  {
    const std::lock_guard lock(mutex_);
    waits.swap(closed_);
  }
  for (auto& [task, row] : waits) {
    model::ThreadId& thread = thread_ids_[std::bit_cast<uint64_t>(task)];
    if (!model::is_set(thread)) {
      thread = observation.catalog().add(model::Thread{observation.process(task.pid), task.tid});
    }
    row.thread = thread;
    observation.events().add(row);
  }
}

}  // namespace waveprof::launch
