#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "launch/host/agent_reports.h"
#include "launch/host/tasks.h"

namespace waveprof::launch {

// Pairs the moments at which threads leave and get a CPU. All but hand_over() is for one thread.
class OffCpuRows {
 public:
  explicit OffCpuRows(AgentReports& reports) : reports_(reports) {}

  void leaves(Task task, model::Time time, model::OffCpu::Reason reason);
  void runs(uint32_t tid, model::Time time);
  void forget(uint32_t tid) { open_.erase(tid); }
  void forget_all() { open_.clear(); }
  void close_all(model::Time time);

  void hand_over(Observation& observation);

 private:
  struct Wait {
    Task task;
    model::OffCpu row;
  };

  AgentReports& reports_;
  std::unordered_map<uint32_t, Wait> open_;
  std::mutex mutex_;
  std::vector<Wait> closed_;
  std::unordered_map<uint64_t, model::ThreadId> thread_ids_;
};

}  // namespace waveprof::launch
