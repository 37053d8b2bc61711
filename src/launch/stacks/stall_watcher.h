// Leaves in the capture where the threads of a recorded job stood. A stall is written as soon as it
// is seen, so it survives SIGKILL of the launcher too. A killed program cannot be looked at, so the
// last look before its end is kept in memory. It works whether or not collection is paused.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "launch/host/host_run.h"
#include "launch/stacks/job_looker.h"
#include "launch/stacks/stall_clock.h"

namespace waveprof::launch {

class StallWatcher final : public Watcher {
 public:
  explicit StallWatcher(HostRun& run);

  void start(Observation& observation, uint32_t pid) override;
  uint64_t poll(Observation& observation) override;
  void finish(Observation& observation) override;

  // Since when the job has been stalled, if it is now: none of its threads has got on, or one of
  // them has been waiting for a held lock, or a main thread spinning, for unusually long.
  std::optional<model::Time> stalled_since() const { return stalled_since_; }

  // The launcher has got this signal, and is about to pass it on.
  void on_signal(int signal);
  // Call it after account_for_processes(). A program that goes on, or is not our child, has no
  // outcome.
  void close(Observation& observation, const std::optional<Outcome>& outcome);

 private:
  // A thread whose latest row says that it is stalled.
  struct Written {
    Task task;
    model::Time start;
  };

  void look();
  void keep_ended_processes();
  void judge_job(model::Time now);
  void write_changes(model::Time now);
  void write_moved_on(const Written& written, model::Time now);
  void write_ending(const JobLook& look);
  void write_failure(const Outcome& outcome);
  void write_killed_processes(Observation& observation);

  HostRun& run_;
  uint64_t least_stall_ns_;
  capture::SampleWriter writer_;
  JobLooker looker_;
  StallClock clock_;

  model::Time next_look_ = 0;
  uint64_t last_work_ns_ = 0;
  JobLook latest_;
  JobLook before_latest_;
  JobLook last_stalled_;
  model::Time breaks_up_until_ = 0;
  std::deque<JobLook> ended_processes_;
  std::set<uint32_t> exited_;  // of the processes that we attached to
  std::optional<model::Time> stalled_since_;
  bool is_worth_keeping_ = false;

  std::map<uint32_t, Written> written_;  // by thread id
  model::Time last_new_stall_ = 0;
  model::Time last_write_ = 0;
  int signal_ = 0;               // the last that was meant to end the job
  model::Time ending_time_ = 0;  // of the look that was written as the last
  bool ending_was_stalled_ = false;
};

}  // namespace waveprof::launch
