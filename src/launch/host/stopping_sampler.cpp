#include "launch/host/stopping_sampler.h"

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "capture/clock.h"
#include "launch/host/brief_stop.h"
#include "launch/host/off_cpu_rows.h"
#include "launch/host/task_tree.h"

namespace waveprof::launch {
namespace {

// A stop costs a thread several times what a perf sample does, so each counts for several periods.
constexpr uint64_t kShortestIntervalNs = 4'000'000;
constexpr uint64_t kRestPerWork = 2;
constexpr uint64_t kFirstCheckNs = 15'000;
// A new process may be about to call ptrace or to run a setuid program, which a tracer would upset.
constexpr uint64_t kYouthNs = 2'000'000;

std::optional<uint64_t> cpu_time_of(uint32_t pid) {
  clockid_t clock{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0) return std::nullopt;
  return capture::read_clock(clock);
}

class StoppingSampler final : public Sampler {
 public:
  StoppingSampler(HostRun& run, uint32_t pid)
      : run_(run),
        interval_ns_(std::max(run.sampling.clock_period_ns(), kShortestIntervalNs)),
        ledger_(run, 0),
        tree_(run, ledger_),
        off_cpu_(run, ledger_, tree_) {
    for (const uint32_t first : run.first_processes(pid)) {
      Watched& process = processes_[first];
      process.cpu_ns = cpu_time_of(first).value_or(0);
      for (const Task task : tasks_of(first)) {
        process.thread_ns[task.tid] = scheduler_times(task).value_or(SchedulerTimes{}).running_ns;
        tree_.thread(task, last_look_).process->stacks->follows_proc = true;
        if (run.is_attached && is_blocked(task)) begin_wait(task, last_look_);
      }
    }
  }

  bool work(int stop) override {
    const model::Time now = capture::nanoseconds();
    if (now >= next_look_) {
      const uint64_t work_started = capture::read_clock(CLOCK_THREAD_CPUTIME_ID);
      run_.reports.refresh();
      for (auto entry = processes_.begin(); entry != processes_.end();) {
        const bool lives = look_at(entry->first, entry->second, now);
        entry = lives ? std::next(entry) : processes_.erase(entry);
      }
      last_look_ = now;
      ledger_.flush_now_and_then(now);
      const uint64_t work = capture::read_clock(CLOCK_THREAD_CPUTIME_ID) - work_started;
      next_look_ = now + std::max(interval_ns_, work * kRestPerWork);
      check_delay_ns_ = kFirstCheckNs;
    }
    const model::Time next_check = serve_stops();
    // A thread that stands still for us must not be kept waiting.
    if (stops_.empty() || now > last_look_ + interval_ns_ / 4) off_cpu_.look_now_and_then(now);
    pollfd descriptors[] = {{stop, POLLIN}};
    wait_until(std::min(next_check, next_look_), descriptors);
    return descriptors[0].revents == 0;
  }

  // A thread that is still traced after this is let go when ours ends.
  void wind_up() override {
    const model::Time patience = capture::nanoseconds() + 1'000'000'000;
    while (!stops_.empty() && capture::nanoseconds() < patience) {
      for (const auto& [tid, stop] : stops_) stop.hurry();
      wait_until(serve_stops(), {});
    }
    const model::Time now = capture::nanoseconds();
    for (auto& [tid, thread] : tree_.threads()) tree_.settle(thread, now, 0);
    off_cpu_.close_all(now);
  }

  void hand_over(Observation& observation) override { off_cpu_.hand_over(observation); }

  void finish(Observation& observation) override {
    model::Catalog& catalog = observation.catalog();
    ledger_.close(catalog);
    catalog.count_loss("threads_not_sampled", refused_.size());
    if (interval_ns_ > run_.sampling.clock_period_ns()) {
      catalog.add_note(
          "perf events were not available, so stacks were sampled 250 times a second at most and "
          "each counts for several periods");
    }
  }

 private:
  // CPU times as of the last look.
  struct Watched {
    uint64_t cpu_ns = 0;
    std::map<uint32_t, uint64_t> thread_ns;
  };

  // Returns whether the process still exists.
  bool look_at(uint32_t pid, Watched& process, model::Time now) {
    const std::optional<uint64_t> cpu_ns = cpu_time_of(pid);
    if (cpu_ns == process.cpu_ns) return true;
    auto ended = std::exchange(process.thread_ns, {});
    // The process's time less that of the threads that we see: that of threads that have ended.
    auto unseen_ns =
        static_cast<int64_t>(std::max(cpu_ns.value_or(0), process.cpu_ns) - process.cpu_ns);
    process.cpu_ns += unseen_ns;
    for (const Task task : tasks_of(pid)) {
      const std::optional<SchedulerTimes> times = scheduler_times(task);
      if (!times) continue;
      const auto known = ended.extract(task.tid);
      const uint64_t ran_ns =
          times->running_ns - std::min(times->running_ns, known ? known.mapped() : 0);
      process.thread_ns[task.tid] = times->running_ns;
      FollowedThread& thread = tree_.thread(task, now);
      if (ran_ns == 0) continue;
      thread.process->stacks->follows_proc = true;
      off_cpu_.runs(task.tid, since_last_look(now));
      thread.postponed_ns += ran_ns;
      unseen_ns -= static_cast<int64_t>(ran_ns);
      for (const uint32_t child : children_of(task)) processes_[child];
      if (is_blocked(task)) {
        begin_wait(task, since_last_look(now));
      } else if (process.cpu_ns >= kYouthNs) {
        request_stop(thread, now);
      }
    }
    if (const auto followed = tree_.processes().find(pid); followed != tree_.processes().end()) {
      followed->second.unsampled_ns += unseen_ns;
    }
    for (const auto& [tid, ran_ns] : ended) {
      FollowedThread& thread = tree_.thread({pid, tid}, now);
      tree_.settle(thread, now, 0);
      off_cpu_.runs(tid, since_last_look(now));
      off_cpu_.forget(thread.task);
      tree_.remove(thread, now);
    }
    return !process.thread_ns.empty();
  }

  // The best guess at when something happened that this look is the first to see.
  model::Time since_last_look(model::Time now) const { return std::midpoint(last_look_, now); }

  void begin_wait(Task task, model::Time time) {
    const auto stop = stops_.find(task.tid);
    const bool waits_for_us = stop != stops_.end() && !stop->second.is_transferring();
    if (!run_.sampling.off_cpu || waits_for_us) return;
    off_cpu_.leaves(task, time, model::OffCpu::Reason::kBlocked);
  }

  void request_stop(FollowedThread& thread, model::Time now) {
    const uint32_t tid = thread.task.tid;
    const AgentReports::Tracing tracing = run_.reports.tracing_of(thread.task.pid, now);
    if (stops_.contains(tid) || tracing == AgentReports::Tracing::kNotNow) return;
    if (!run_.reports.is_collecting(thread.task.pid, now)) {
      thread.postponed_ns = 0;
    } else if (tracing == AgentReports::Tracing::kNever) {
      refused_.insert(tid);
    } else if (std::optional<BriefStop> stop = BriefStop::request(thread.task)) {
      stops_.emplace(tid, std::move(*stop));
      refused_.erase(tid);
    } else if (errno != ESRCH && thread.last_frames.empty()) {
      // A thread that is ending refuses too, but only once.
      if (!refused_once_.insert(tid).second) refused_.insert(tid);
    }
  }

  // Returns when to come back. No signal of a stop reaches this thread, so it looks often at first.
  model::Time serve_stops() {
    for (auto entry = stops_.begin(); entry != stops_.end();) {
      const bool is_over = entry->second.proceed([&](const binary::Registers& registers) {
        if (FollowedThread* thread = tree_.find_thread(entry->first)) sample(*thread, registers);
      });
      entry = is_over ? stops_.erase(entry) : std::next(entry);
    }
    if (stops_.empty()) return next_look_;
    check_delay_ns_ = std::min(check_delay_ns_ * 5 / 4, kShortestIntervalNs);
    return capture::nanoseconds() + check_delay_ns_;
  }

  void sample(FollowedThread& thread, const binary::Registers& registers) {
    const model::Time now = capture::nanoseconds();
    const SampleLedger::Due due =
        ledger_.earn_running(thread.account, now, std::exchange(thread.postponed_ns, 0));
    if (!due.any()) return;
    ProcessStacks& stacks = *thread.process->stacks;
    if (now > stacks.reloaded_at + kShortestIntervalNs * 8)
      tree_.rename(thread, name_of(thread.task));
    thread.last_frames =
        ledger_.stacks().read({thread.task, now, registers}, stacks, thread.stacks);
    ledger_.write(thread.account, now, due, thread.last_frames);
  }

  HostRun& run_;
  uint64_t interval_ns_;
  SampleLedger ledger_;
  TaskTree tree_;
  OffCpuRows off_cpu_;
  std::map<uint32_t, Watched> processes_;
  std::map<uint32_t, BriefStop> stops_;
  std::set<uint32_t> refused_once_;
  std::set<uint32_t> refused_;
  model::Time last_look_ = capture::nanoseconds();
  model::Time next_look_ = 0;
  uint64_t check_delay_ns_ = kFirstCheckNs;
};

}  // namespace

std::unique_ptr<Sampler> make_stopping_sampler(HostRun& run, uint32_t pid) {
  return std::make_unique<StoppingSampler>(run, pid);
}

}  // namespace waveprof::launch
