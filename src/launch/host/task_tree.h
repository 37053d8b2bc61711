// The processes and threads that a sampler follows, with what it keeps of each.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "launch/host/sample_ledger.h"

namespace waveprof::launch {

struct FollowedProcess {
  SeenProcess* seen = nullptr;
  std::unique_ptr<ProcessStacks> stacks = std::make_unique<ProcessStacks>();
  uint32_t thread_count = 0;
  uint32_t next_ordinal = 0;
  // Time that no sample of its threads stands for; negative if samples stand for more than they
  // ran.
  int64_t unsampled_ns = 0;
};

struct FollowedThread {
  Task task;
  FollowedProcess* process = nullptr;
  SampleLedger::Account account;
  ThreadStacks stacks;
  Frames last_frames;
  std::string name;

  model::Time running_since = 0;  // 0 while it is off the CPU
  uint32_t cpu = 0;
  std::map<uint32_t, int64_t> unsampled_ns;  // by CPU, since each has a timer of its own
  uint64_t postponed_ns = 0;                 // of samples whose stacks were not read
};

class TaskTree {
 public:
  TaskTree(HostRun& run, SampleLedger& ledger) : run_(run), ledger_(ledger) {}

  // One that is not known yet is looked up in /proc.
  FollowedThread& thread(Task task, model::Time time);
  FollowedThread* find_thread(uint32_t tid);
  std::unordered_map<uint32_t, FollowedThread>& threads() { return threads_; }
  std::unordered_map<uint32_t, FollowedProcess>& processes() { return processes_; }

  void add_child(const FollowedThread& parent, Task child, model::Time time);
  void rename(FollowedThread& thread, const std::string& name);
  void start_program(FollowedThread& thread, model::Time time);
  void add_mapping(FollowedProcess& process, const CodeMapping& mapping);
  // Gives the time that the thread ran after its last sample to that sample's stack.
  void settle(FollowedThread& thread, model::Time time, int64_t unsampled_ns);
  void remove(FollowedThread& thread, model::Time time);

 private:
  FollowedProcess& add_process(uint32_t pid, uint32_t parent_pid, model::Time time);
  FollowedThread& add_thread(Task task, const std::string& name);

  HostRun& run_;
  SampleLedger& ledger_;
  std::unordered_map<uint32_t, FollowedProcess> processes_;
  std::unordered_map<uint32_t, FollowedThread> threads_;
};

}  // namespace waveprof::launch
