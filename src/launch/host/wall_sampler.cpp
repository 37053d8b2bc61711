// At each look, a thread that is blocked gets the periods since the last look. Its waits for a CPU
// come from the scheduler's own count.
#include "launch/host/wall_sampler.h"

#include <algorithm>
#include <map>
#include <utility>

#include "binary/symbolizer.h"
#include "capture/clock.h"
#include "launch/host/outside_stacks.h"

namespace waveprof::launch {
namespace {

// With very many threads, looks become rarer and each counts for more periods.
constexpr uint64_t kRestPerWork = 5;
// A thread that stays blocked gets one row for this long.
constexpr uint64_t kMaxRowNs = 50'000'000;

struct WatchedThread {
  bool selected = false;
  SchedulerTimes times;
  uint64_t waiting_counted_ns = 0;
  model::StackId blocked_in{};
  model::Sample row{};  // not yet delivered
};

struct WatchedProcess {
  std::map<uint32_t, WatchedThread> threads;
  uint32_t next_ordinal = 0;
  bool may_have_new_threads = true;
  std::unique_ptr<OutsideStacks> stacks;
};

class WallSampler final : public Watcher {
 public:
  WallSampler(WallSampling sampling, std::shared_ptr<CollectionLog> collection)
      : sampling_(std::move(sampling)), collection_(std::move(collection)) {}

  void start(Observation& observation, uint32_t pid) override {
    observation_ = &observation;
    symbolizer_ = binary::make_symbolizer();
    processes_[pid];
    started_ = last_look_ = capture::nanoseconds();
  }

  uint64_t poll(Observation& /*observation*/) override {
    const model::Time now = capture::nanoseconds();
    periods_ = (now - last_look_) / sampling_.period_ns;
    last_look_ += periods_ * sampling_.period_ns;
    const uint64_t work_started = capture::read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (periods_ > 0) {
      collection_->refresh();
      for (auto& [pid, process] : processes_) look_at(pid, process);
      std::erase_if(processes_, [](const auto& entry) {
        return entry.second.threads.empty() && !entry.second.may_have_new_threads;
      });
    }
    const uint64_t work = capture::read_clock(CLOCK_THREAD_CPUTIME_ID) - work_started;
    // Now and then the work is reading a library's symbols, which is no reason to rest.
    const uint64_t rest = std::min(work, std::exchange(last_work_, work)) * kRestPerWork;
    return std::max(last_look_ + sampling_.period_ns - now, rest);
  }

  void finish(Observation& /*observation*/) override {
    for (auto& [pid, process] : processes_) {
      for (auto& [tid, thread] : process.threads) deliver(thread);
    }
    processes_.clear();
  }

 private:
  void look_at(uint32_t pid, WatchedProcess& process) {
    if (std::exchange(process.may_have_new_threads, false)) add_new_threads(pid, process);
    const uint64_t elapsed = last_look_ - started_;
    counting_ =
        elapsed >= sampling_.delay_ns && collection_->is_collecting(pid) &&
        (sampling_.duration_ns == 0 || elapsed < sampling_.delay_ns + sampling_.duration_ns);
    for (auto thread = process.threads.begin(); thread != process.threads.end();) {
      const bool lives = look_at({pid, thread->first}, process, thread->second);
      if (!lives) deliver(thread->second);
      thread = lives ? std::next(thread) : process.threads.erase(thread);
    }
  }

  void add_new_threads(uint32_t pid, WatchedProcess& process) {
    const std::vector<uint32_t>& wanted = sampling_.threads;
    for (const Task task : tasks_of(pid)) {
      const auto [entry, is_new] = process.threads.try_emplace(task.tid);
      if (!is_new) continue;
      const uint32_t ordinal = process.next_ordinal++;
      entry->second.selected = wanted.empty() || std::count(wanted.begin(), wanted.end(), ordinal);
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
    const uint64_t waited = (times->waiting_ns - thread.waiting_counted_ns) / sampling_.period_ns;
    thread.waiting_counted_ns += waited * sampling_.period_ns;
    if (!thread.selected || !counting_) {
      thread.blocked_in = {};
      return true;
    }
    if (waited > 0) add(task, thread, labelled("[waiting for a CPU]"), waited);
    if (!is_blocked(task)) {
      thread.blocked_in = {};
      return true;
    }
    if (ran || !model::is_set(thread.blocked_in)) thread.blocked_in = blocked_stack(task, process);
    if (model::is_set(thread.blocked_in)) add(task, thread, thread.blocked_in, periods_);
    return true;
  }

  model::StackId blocked_stack(Task task, WatchedProcess& process) {
    const std::optional<BlockedAt> position = blocked_at(task);
    if (!position) return is_blocked(task) ? labelled("[blocked]") : model::StackId{};
    if (!process.stacks) {
      process.stacks = std::make_unique<OutsideStacks>(task.pid, sampling_.stacks, *symbolizer_,
                                                       observation_->catalog());
    }
    return process.stacks->read(*position);
  }

  model::StackId labelled(std::string_view text) {
    model::Catalog& catalog = observation_->catalog();
    return catalog.add(model::Stack{.frame = catalog.add(model::Frame{catalog.intern(text)})});
  }

  void add(Task task, WatchedThread& thread, model::StackId stack, uint64_t periods) {
    if (thread.row.stack != stack || last_look_ - thread.row.time > kMaxRowNs) deliver(thread);
    if (thread.row.count == 0) {
      model::Catalog& catalog = observation_->catalog();
      thread.row = {.time = last_look_,
                    .period = sampling_.period_ns,
                    .thread = catalog.add(model::Thread{observation_->process(task.pid), task.tid}),
                    .stack = stack,
                    .event = catalog.intern("wall")};
    }
    thread.row.count += periods;
  }

  void deliver(WatchedThread& thread) {
    if (thread.row.count > 0) observation_->events().add(std::exchange(thread.row, {}));
  }

  WallSampling sampling_;
  std::shared_ptr<CollectionLog> collection_;
  Observation* observation_ = nullptr;
  std::unique_ptr<capture::Symbolizer> symbolizer_;
  std::map<uint32_t, WatchedProcess> processes_;
  model::Time started_ = 0;
  model::Time last_look_ = 0;
  uint64_t last_work_ = 0;
  uint64_t periods_ = 0;  // since the look before
  bool counting_ = false;
};

}  // namespace

std::shared_ptr<Watcher> make_wall_sampler(WallSampling sampling,
                                           std::shared_ptr<CollectionLog> collection) {
  return std::make_shared<WallSampler>(std::move(sampling), std::move(collection));
}

}  // namespace waveprof::launch
