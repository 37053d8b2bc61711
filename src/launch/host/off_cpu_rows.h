#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "launch/host/wait_stacks.h"

namespace waveprof::launch {

// Pairs the moments at which threads leave and get a CPU. A wait that got a stack is written with
// the samples, and the others are handed over. All but hand_over() is for one thread.
class OffCpuRows {
 public:
  OffCpuRows(HostRun& run, SampleLedger& ledger, TaskTree& tree)
      : reports_(run.reports), stacks_(run, ledger, tree) {}

  void leaves(Task task, model::Time time, model::OffCpu::Reason reason);
  void runs(uint32_t tid, model::Time time);
  void look_now_and_then(model::Time now) { stacks_.look_now_and_then(now); }
  // Before the tree forgets the thread.
  void forget(Task task);
  void forget_all() { open_.clear(); }
  void close_all(model::Time time);

  void hand_over(Observation& observation);

 private:
  struct Wait {
    Task task;
    model::OffCpu row;
  };

  AgentReports& reports_;
  WaitStacks stacks_;
  std::unordered_map<uint32_t, Wait> open_;
  std::mutex mutex_;
  std::vector<Wait> closed_;
  std::unordered_map<uint64_t, model::ThreadId> thread_ids_;
};

}  // namespace waveprof::launch
