// Context switches say how long each thread ran, and samples where. The difference is time in the
// kernel, where that may not be sampled, and the time after a thread's last sample.
#include "launch/host/perf_sampler.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "base/error.h"
#include "capture/clock.h"
#include "launch/host/off_cpu_rows.h"
#include "launch/host/perf_rings.h"
#include "launch/host/sample_timing.h"
#include "launch/host/task_tree.h"

namespace waveprof::launch {
namespace {

using Kind = PerfRecord::Switch::Kind;
using Reason = model::OffCpu::Reason;

// After this much work on one batch, only each thread's last stack is read, and counts for all.
constexpr uint64_t kBatchWorkNs = 8'000'000;

// Each thread that exists already costs a descriptor for each CPU.
class MoreDescriptors {
 public:
  MoreDescriptors() {
    getrlimit(RLIMIT_NOFILE, &usual_);
    const rlimit most{usual_.rlim_max, usual_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &most);
  }
  MoreDescriptors(const MoreDescriptors&) = delete;
  MoreDescriptors& operator=(const MoreDescriptors&) = delete;
  ~MoreDescriptors() { setrlimit(RLIMIT_NOFILE, &usual_); }

 private:
  rlimit usual_{};
};

PerfRings::Event main_event(const HostRun& run) {
  const uint64_t period = run.sampling.clock_period_ns();
  return {PERF_TYPE_SOFTWARE, period != 0 ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_DUMMY, period,
          true, !run.is_attached};
}

// The outer frames that two stacks have in common.
Frames common_callers(const Frames& first, const Frames& second) {
  const auto differs = std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend());
  return {differs.first.base(), first.end()};
}

class PerfSampler final : public Sampler {
 public:
  PerfSampler(HostRun& run, uint32_t pid)
      : run_(run),
        period_(static_cast<int64_t>(run.sampling.clock_period_ns())),
        ledger_(run, 0),
        tree_(run, ledger_),
        off_cpu_(run, ledger_, tree_),
        rings_(main_event(run)),
        timing_(period_, rings_, tree_) {
    if (const StackSampling::Event& event = run.sampling.overflow_event; event.period != 0) {
      overflow_.emplace(
          PerfRings::Event{event.type, event.config, event.period, false, !run.is_attached});
    }
    follow_existing(pid);
    descriptors_.emplace_back();
    rings_.add_descriptors(descriptors_);
    if (overflow_) overflow_->add_descriptors(descriptors_);
  }

  bool work(int stop) override {
    descriptors_[0] = {stop, POLLIN};
    timing_.wait(descriptors_);
    for (pollfd& ring : std::span(descriptors_).subspan(1)) {
      if ((ring.revents & POLLHUP) != 0) ring.fd = -1;  // its threads are gone, so it stays ready
    }
    const model::Time now = take_records();
    off_cpu_.look_now_and_then(now);
    ledger_.flush_now_and_then(now);
    return descriptors_[0].revents == 0;
  }

  void wind_up() override {
    const model::Time now = take_records();
    for (auto& [tid, thread] : tree_.threads()) settle(thread, now);
    off_cpu_.close_all(now);
  }

  void hand_over(Observation& observation) override { off_cpu_.hand_over(observation); }

  void finish(Observation& observation) override {
    model::Catalog& catalog = observation.catalog();
    ledger_.close(catalog);
    catalog.count_loss(
        period_ != 0 || overflow_ ? "samples_or_switches_dropped" : "context_switches_dropped",
        lost_);
    catalog.count_loss("threads_not_sampled", not_followed_);
    catalog.count_loss("threads_without_overflow_samples", without_overflow_);
  }

 private:
  // Threads may start meanwhile. One whose start is reported has inherited the events.
  void follow_existing(uint32_t pid) {
    std::set<uint32_t> done;
    for (size_t before = SIZE_MAX; std::exchange(before, done.size()) != done.size();) {
      std::vector<Task> tasks;
      for (const uint32_t process : run_.first_processes(pid)) {
        std::ranges::copy(tasks_of(process), std::back_inserter(tasks));
      }
      rings_.drain(pending_);
      std::set<uint32_t> heirs;
      for (const PerfRecord& record : pending_) {
        if (const auto* start = std::get_if<PerfRecord::Start>(&record.what)) {
          heirs.insert(start->child.tid);
        }
      }
      for (const Task task : tasks) {
        if (!heirs.contains(task.tid) && done.insert(task.tid).second) follow(task);
      }
    }
  }

  void follow(Task task) {
    const int error = rings_.follow(task.tid);
    if (error == ESRCH) return;
    if (error != 0 && tree_.threads().empty()) {
      fail("perf events are not available ({})", std::strerror(error));
    }
    if (error != 0) return static_cast<void>(++not_followed_);
    if (overflow_ && overflow_->follow(task.tid) != 0) ++without_overflow_;
    const model::Time now = capture::nanoseconds();
    tree_.thread(task, now);
    if (run_.is_attached && run_.sampling.off_cpu && is_blocked(task)) {
      off_cpu_.leaves(task, now, Reason::kBlocked);
    }
  }

  // A record that is stamped during the drain may have an earlier one in a ring that was drained
  // before, so it waits for the next.
  model::Time take_records() {
    const model::Time limit = capture::nanoseconds();
    rings_.drain(pending_);
    if (overflow_) overflow_->drain(pending_);
    run_.reports.refresh();
    std::ranges::stable_sort(pending_, {}, &PerfRecord::time);
    look_ahead();
    work_started_ = capture::read_clock(CLOCK_THREAD_CPUTIME_ID);
    auto record = pending_.begin();
    for (; record != pending_.end() && record->time <= limit; ++record) {
      std::visit([&](const auto& what) { apply(*record, what); }, record->what);
    }
    pending_.erase(pending_.begin(), record);
    return limit;
  }

  void look_ahead() {
    ahead_.clear();
    for (const PerfRecord& record : pending_) {
      const auto* change = std::get_if<PerfRecord::Switch>(&record.what);
      if (std::holds_alternative<std::unique_ptr<PerfRecord::Sample>>(record.what)) {
        ahead_[record.task.tid].last_sample = record.time;
      } else if (std::holds_alternative<PerfRecord::End>(record.what) ||
                 (change != nullptr && change->kind == Kind::kBlocks)) {
        if (const auto sampled = ahead_.find(record.task.tid); sampled != ahead_.end()) {
          sampled->second.last_block = record.time;
        }
      }
    }
  }

  // The thread, with the time that it has run until the record.
  FollowedThread& advance(const PerfRecord& record) {
    FollowedThread& thread = tree_.thread(record.task, record.time);
    add_running_time(thread, record.time);
    thread.running_since = record.time;
    thread.cpu = record.cpu;
    return thread;
  }

  static void add_running_time(FollowedThread& thread, model::Time until) {
    if (thread.running_since == 0 || until < thread.running_since) return;
    thread.unsampled_ns[thread.cpu] += static_cast<int64_t>(until - thread.running_since);
    thread.running_since = until;
  }

  void apply(const PerfRecord& record, const PerfRecord::Switch& change) {
    FollowedThread& thread = advance(record);
    if (change.kind == Kind::kRuns) {
      timing_.runs(thread);
      return off_cpu_.runs(record.task.tid, record.time);
    }
    thread.running_since = 0;
    timing_.leaves(thread, record.time, change.kind == Kind::kPreempted);
    if (!run_.sampling.off_cpu) return;
    off_cpu_.leaves(record.task, record.time,
                    change.kind == Kind::kBlocks ? Reason::kBlocked : Reason::kPreempted);
  }

  void apply(const PerfRecord& record, const PerfRecord::Start& start) {
    tree_.add_child(advance(record), start.child, record.time);
  }

  void apply(const PerfRecord& record, const PerfRecord::End& /*end*/) {
    FollowedThread& thread = advance(record);
    settle(thread, record.time);
    timing_.leaves(thread, record.time, false);
    off_cpu_.forget(record.task);
    tree_.remove(thread, record.time);
  }

  void apply(const PerfRecord& record, const PerfRecord::Name& name) {
    FollowedThread& thread =
        name.by_exec ? advance(record) : tree_.thread(record.task, record.time);
    tree_.rename(thread, name.text);
    if (name.by_exec) tree_.start_program(thread, record.time);
  }

  void apply(const PerfRecord& record, const CodeMapping& mapping) {
    tree_.add_mapping(*advance(record).process, mapping);
  }

  // Any thread may have run meanwhile, and any code may have been loaded.
  void apply(const PerfRecord& /*record*/, const PerfRecord::Loss& loss) {
    lost_ += loss.records;
    off_cpu_.forget_all();
    for (auto& [tid, thread] : tree_.threads()) thread.running_since = 0;
    for (auto& [pid, process] : tree_.processes()) process.stacks->has_gaps = true;
  }

  void apply(const PerfRecord& record, const std::unique_ptr<PerfRecord::Sample>& sample) {
    FollowedThread& thread = advance(record);
    timing_.runs(thread);
    const Ahead& ahead = ahead_[record.task.tid];
    SampleLedger::Due due;
    SampleLedger::Due in_kernel;
    if (sample->is_of_clock) {
      in_kernel = ledger_.earn_running(thread.account, record.time, take_kernel_time(thread));
      thread.postponed_ns += period_;
      if (!in_kernel.any() && record.time < ahead.last_sample && is_behind()) return;
      due =
          ledger_.earn_running(thread.account, record.time, std::exchange(thread.postponed_ns, 0));
    } else {
      due.overflow = ledger_.wants_overflow(thread.account, record.time) ? 1 : 0;
    }
    if (!due.any() && !in_kernel.any()) return;
    const auto has_paused_by = [this, &record](model::Time later) {
      return run_.reports.has_paused(record.task.pid, {record.time, later});
    };
    const ThreadState state{.task = record.task,
                            .time = record.time,
                            .registers = sample->registers,
                            .stack_top = sample->stack_top,
                            .has_blocked_since = ahead.last_block > record.time,
                            .has_paused_by = has_paused_by};
    Frames frames = stack_of(thread, state);
    write_kernel_time(thread, record.time, in_kernel, frames);
    ledger_.write(thread.account, record.time, due, frames);
    thread.last_frames = std::move(frames);
  }

  Frames stack_of(FollowedThread& thread, const ThreadState& state) {
    OutsideStacks& stacks = ledger_.stacks();
    ProcessStacks& process = *thread.process->stacks;
    // While the kernel loads a program, the registers are still those of the one that is gone.
    if (state.stack_top.empty() && !stacks.frame_at(state.registers.pc(), process, state.task)) {
      return {stacks.label("[kernel]")};
    }
    return stacks.read(state, process, thread.stacks);
  }

  bool is_behind() const {
    return capture::read_clock(CLOCK_THREAD_CPUTIME_ID) - work_started_ > kBatchWorkNs;
  }

  // Books one sample, and returns the whole periods before it that ended in the kernel unsampled.
  // Threads of a process can swap their timers at a switch, so some debt or credit may remain.
  uint64_t take_kernel_time(FollowedThread& thread) const {
    int64_t missed = 0;
    if (!rings_.sees_kernel()) {
      // Those on the CPUs that it has left too, or they would go to whatever runs when it returns.
      for (auto& [cpu, on_cpu] : thread.unsampled_ns) {
        const int64_t whole = std::max<int64_t>((on_cpu - period_ * 3 / 4) / period_, 0) * period_;
        on_cpu -= whole;
        missed += whole;
      }
    }
    int64_t& unsampled = thread.unsampled_ns[thread.cpu];
    unsampled = std::max(unsampled - period_, -2 * period_);
    if (unsampled > 2 * period_ || std::abs(unsampled) < period_ / 8) unsampled = 0;
    return missed;
  }

  // Its stack is unknown, but it lay between two that are known.
  void write_kernel_time(FollowedThread& thread, model::Time time, SampleLedger::Due due,
                         const Frames& next) {
    if (!due.any()) return;
    Frames frames = common_callers(thread.last_frames, next);
    frames.insert(frames.begin(), ledger_.stacks().label("[kernel]"));
    ledger_.write(thread.account, time, due, frames);
  }

  void settle(FollowedThread& thread, model::Time time) {
    if (period_ == 0) return;
    add_running_time(thread, time);
    int64_t rest = 0;
    int64_t in_kernel = 0;
    for (const auto& [cpu, unsampled] : thread.unsampled_ns) {
      const int64_t beyond = std::max<int64_t>(unsampled - period_, 0);
      const bool is_kernel_time = !rings_.sees_kernel();
      in_kernel += is_kernel_time ? beyond : 0;
      rest += is_kernel_time ? unsampled - beyond : std::min(unsampled, 2 * period_);
    }
    write_kernel_time(thread, time, ledger_.earn_running(thread.account, time, in_kernel), {});
    tree_.settle(thread, time, rest);
  }

  // What a sampled thread does later in the same batch.
  struct Ahead {
    model::Time last_sample = 0;
    model::Time last_block = 0;
  };

  MoreDescriptors more_descriptors_;
  HostRun& run_;
  int64_t period_;
  SampleLedger ledger_;
  TaskTree tree_;
  OffCpuRows off_cpu_;
  PerfRings rings_;
  std::optional<PerfRings> overflow_;
  SampleTiming timing_;
  std::vector<pollfd> descriptors_;  // the first stops the work
  std::vector<PerfRecord> pending_;
  std::unordered_map<uint32_t, Ahead> ahead_;
  uint64_t work_started_ = 0;
  uint64_t lost_ = 0;
  uint64_t not_followed_ = 0;
  uint64_t without_overflow_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> make_perf_sampler(HostRun& run, uint32_t pid) {
  return std::make_unique<PerfSampler>(run, pid);
}

}  // namespace waveprof::launch
