// Looks at every thread of some processes and of their descendants, again and again, and knows how
// long each has stood where it is. A blocked thread is not woken, and one that has not run since
// the last look costs one read of /proc. Use it on one thread of the launcher.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <unordered_map>

#include "binary/stacks/python_threads.h"
#include "launch/stacks/register_probe.h"
#include "launch/stacks/spin_mark.h"
#include "launch/stacks/thread_look.h"

namespace waveprof::launch {

class JobLooker {
 public:
  struct Options {
    StackSampling stacks;      // which frames they show
    uint64_t patience_ns = 0;  // how long a look waits for running threads to get a CPU
    uint64_t least_stall_ns = 0;
    // Whether a process's running threads may be stopped, where there are no perf events.
    std::function<bool(uint32_t pid)> may_stop;
  };

  JobLooker(Options options, capture::SampleWriter& writer);

  void follow(uint32_t pid) { processes_[pid]; }
  JobLook look();
  // A thread that got no CPU during the look will stop later, and must then be let go. Call this
  // often for as long as it returns true.
  bool serve_stops();
  // After the last look.
  void finish();
  bool met_unknown_python() const { return stacks_.met_unknown_python(); }

 private:
  struct Thread {
    ThreadLook last;  // its row has no end before the first look
    SchedulerTimes times;
    std::string transfers;  // how much it had read and written
    SpinMark mark;
    uint64_t gil_switches = 0;
    ThreadStacks stacks;
    std::unordered_map<uint64_t, uint64_t> longest_stay_ns;  // by a hash of the place
    uint64_t place = 0;
    bool was_missed = false;  // at the last look
    bool was_named = false;
    bool is_ours = false;
  };

  struct Process {
    std::map<uint32_t, Thread> threads;
    ProcessStacks stacks{.follows_proc = true};
    OutsideMemory memory{1024, 1};
    std::string program;  // changes with exec
    bool has_run = true;  // since the look before
    std::optional<binary::PythonThreads> python;
    std::vector<binary::Gil> gils;
    model::Time names_due = 0;
    model::Time states_read = 0;
    std::map<uint32_t, uint64_t> python_states;  // by the process's own ids of its threads
  };

  // A thread that has run, while it is being looked at.
  struct Visit {
    Process& process;
    Thread& thread;
    bool has_run;
    uint64_t ran_ns;
    std::optional<RegisterProbe> probe;
  };

  void find_threads(uint32_t pid, Process& process, std::vector<uint32_t>& children);
  void visit_all(std::vector<Visit> visits);
  bool try_blocked(Visit& visit);
  void see_running(Visit& visit, const binary::Registers& registers, std::string_view stack_top);
  void miss(Visit& visit);
  void settle(Visit& visit, ThreadLook look, bool is_same, uint64_t place);
  void find_python_state(Process& process, Thread& thread);
  void read_gils(Process& process, Task task);
  void mark_gil_holders(Process& process);
  void add_python_names(Process& process);

  Options options_;
  capture::SampleWriter& writer_;
  OutsideStacks stacks_;
  std::map<uint32_t, Process> processes_;
  std::vector<Visit> due_;
  std::list<RegisterProbe> unfinished_stops_;
  model::Time now_ = 0;
};

}  // namespace waveprof::launch
