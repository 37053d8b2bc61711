// At each look, a thread that is blocked gets the periods since the last look. Its waits for a CPU
// come from the scheduler's own count.
#include "launch/host/wall_sampler.h"

#include <algorithm>
#include <map>
#include <utility>

#include "capture/clock.h"
#include "launch/host/sample_ledger.h"

namespace waveprof::launch {
namespace {

// With very many threads, looks become rarer and each counts for more periods.
constexpr uint64_t kRestPerWork = 5;
// A thread that stays blocked gets one row for this long.
constexpr uint64_t kMaxRowNs = 50'000'000;

struct WatchedThread {
  SampleLedger::Account account;
  ThreadStacks stacks;
  SchedulerTimes times;
  uint64_t waiting_counted_ns = 0;
  Frames blocked_in;
  // The row that is not written yet.
  Frames frames;
  model::Time since = 0;
  uint32_t periods = 0;
};

struct WatchedProcess {
  std::map<uint32_t, WatchedThread> threads;
  uint32_t next_ordinal = 0;
  bool may_have_new_threads = true;
  ProcessStacks stacks{.follows_proc = true};
};

class WallSampler final : public Watcher {
 public:
  explicit WallSampler(HostRun& run)
      : run_(run), period_ns_(period_ns(run.sampling.wall_hz)), ledger_(run, 1) {}

  void start(Observation& /*observation*/, uint32_t pid) override {
    for (const uint32_t first : run_.first_processes(pid)) processes_[first];
    last_look_ = capture::nanoseconds();
  }

  uint64_t poll(Observation& /*observation*/) override {
    const model::Time now = capture::nanoseconds();
    periods_ = (now - last_look_) / period_ns_;
    last_look_ += periods_ * period_ns_;
    const uint64_t work_started = capture::read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (periods_ > 0) {
      run_.reports.refresh();
      ledger_.flush_now_and_then(now);
      for (auto& [pid, process] : processes_) look_at(pid, process);
      std::erase_if(processes_, [](const auto& entry) {
        return entry.second.threads.empty() && !entry.second.may_have_new_threads;
      });
    }
    const uint64_t work = capture::read_clock(CLOCK_THREAD_CPUTIME_ID) - work_started;
    // Now and then the work is opening a library, which is no reason to rest.
    const uint64_t rest = std::min(work, std::exchange(last_work_, work)) * kRestPerWork;
    return std::max(last_look_ + period_ns_ - now, rest);
  }

  void finish(Observation& observation) override {
    for (auto& [pid, process] : processes_) {
      for (auto& [tid, thread] : process.threads) deliver(thread);
    }
    processes_.clear();
    ledger_.close(observation.catalog());
  }

 private:
  void look_at(uint32_t pid, WatchedProcess& process) {
    if (std::exchange(process.may_have_new_threads, false)) add_new_threads(pid, process);
    for (auto thread = process.threads.begin(); thread != process.threads.end();) {
      const bool lives = look_at({pid, thread->first}, process, thread->second);
      if (!lives) deliver(thread->second);
      thread = lives ? std::next(thread) : process.threads.erase(thread);
    }
  }

  void add_new_threads(uint32_t pid, WatchedProcess& process) {
    for (const Task task : tasks_of(pid)) {
      const auto [entry, is_new] = process.threads.try_emplace(task.tid);
      if (!is_new) continue;
      entry->second.account = ledger_.open_account(task, process.next_ordinal++, "");
      entry->second.waiting_counted_ns =
          scheduler_times(task).value_or(SchedulerTimes{}).waiting_ns;
    }
  }

  // Returns whether the thread still exists.
  bool look_at(Task task, WatchedProcess& process, WatchedThread& thread) {
    const std::optional<SchedulerTimes> times = scheduler_times(task);
    if (!times) return false;
    const bool ran = std::exchange(thread.times, *times) != *times;
    if (ran) {
      process.may_have_new_threads = true;
      for (const uint32_t child : children_of(task)) processes_[child];
    }
    const uint64_t waited = (times->waiting_ns - thread.waiting_counted_ns) / period_ns_;
    thread.waiting_counted_ns += waited * period_ns_;
    if (!ledger_.wants_wall(thread.account, last_look_)) {
      thread.blocked_in = {};
      return true;
    }
    if (waited > 0) add(thread, {ledger_.stacks().label("[waiting for a CPU]")}, waited);
    if (!is_blocked(task)) {
      thread.blocked_in = {};
      return true;
    }
    if (ran || thread.blocked_in.empty()) thread.blocked_in = blocked_stack(task, process, thread);
    if (!thread.blocked_in.empty()) add(thread, thread.blocked_in, periods_);
    return true;
  }

  Frames blocked_stack(Task task, WatchedProcess& process, WatchedThread& thread) {
    const std::optional<BlockedAt> position = blocked_at(task);
    if (!position) return is_blocked(task) ? Frames{ledger_.stacks().label("[blocked]")} : Frames{};
    ThreadState state{task, capture::nanoseconds()};
    state.registers.set(binary::kRip, position->pc);
    state.registers.set(binary::kRsp, position->stack_pointer);
    return ledger_.stacks().read(state, process.stacks, thread.stacks);
  }

  void add(WatchedThread& thread, const Frames& frames, uint64_t periods) {
    if (thread.frames != frames || last_look_ - thread.since > kMaxRowNs) {
      deliver(thread);
      thread.frames = frames;
      thread.since = last_look_;
    }
    thread.periods += periods;
  }

  void deliver(WatchedThread& thread) {
    ledger_.write(thread.account, thread.since, {.wall = std::exchange(thread.periods, 0)},
                  thread.frames);
  }

  HostRun& run_;
  uint64_t period_ns_;
  SampleLedger ledger_;
  std::map<uint32_t, WatchedProcess> processes_;
  model::Time last_look_ = 0;
  uint64_t last_work_ = 0;
  uint64_t periods_ = 0;  // since the look before
};

}  // namespace

std::shared_ptr<Watcher> make_wall_sampler(HostRun& run) {
  return std::make_shared<WallSampler>(run);
}

}  // namespace waveprof::launch
