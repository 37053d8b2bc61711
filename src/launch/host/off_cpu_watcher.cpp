#include "launch/host/off_cpu_watcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <unordered_map>

#include "capture/clock.h"
#include "launch/host/switch_events.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kDrainInterval = 100'000'000;
// A record is stamped before it is visible, so one of another CPU may overtake it by this much.
constexpr uint64_t kMaxDisorder = 1'000'000;
// Each thread that exists already costs a descriptor for each CPU; leave some for other uses.
constexpr size_t kMaxDescriptors = 700;

class OffCpuWatcher final : public Watcher {
 public:
  explicit OffCpuWatcher(std::shared_ptr<CollectionLog> collection)
      : collection_(std::move(collection)) {}

  void start(Observation& observation, uint32_t pid) override {
    source_.emplace();
    size_t followed = 0;
    for (const Task task : tasks_of(pid)) {
      const int error =
          descriptors().size() * followed++ > kMaxDescriptors ? EMFILE : source_->follow(task.tid);
      if (error == 0 && is_blocked(task)) {
        pending_.push_back({capture::nanoseconds(), task, SwitchEvent::Kind::kBlocks});
      }
      if (error == 0 || error == ESRCH) continue;
      observation.catalog().add_note(
          fmt::format("time off the CPU was not recorded{}, as perf events are not available ({})",
                      followed > 1 ? " for some threads" : "", std::strerror(error)));
      break;
    }
  }

  uint64_t poll(Observation& observation) override {
    settle(observation, capture::nanoseconds() - kMaxDisorder);
    return kDrainInterval;
  }

  std::vector<int> descriptors() const override {
    return source_ ? source_->descriptors() : std::vector<int>();
  }

  void finish(Observation& observation) override {
    const model::Time now = capture::nanoseconds();
    settle(observation, now);
    for (auto& [tid, row] : open_rows_) close_row(observation, row, now);
    source_.reset();
  }

 private:
  // Pairs the events up to `limit`.
  void settle(Observation& observation, model::Time limit) {
    if (const uint64_t lost = source_->drain(pending_)) {
      observation.catalog().count_loss("context_switches_dropped", lost);
    }
    collection_->refresh();
    std::stable_sort(pending_.begin(), pending_.end(),
                     [](const SwitchEvent& a, const SwitchEvent& b) { return a.time < b.time; });
    auto event = pending_.begin();
    for (; event != pending_.end() && event->time <= limit; ++event) apply(observation, *event);
    pending_.erase(pending_.begin(), event);
  }

  void apply(Observation& observation, const SwitchEvent& event) {
    using Kind = SwitchEvent::Kind;
    if (event.kind == Kind::kLost) {
      // Any thread may have run meanwhile.
      for (auto& [tid, row] : open_rows_) row.start = 0;
      return;
    }
    model::OffCpu& row = open_rows_[event.task.tid];
    if (event.kind == Kind::kRuns) return close_row(observation, row, event.time);
    if (event.kind == Kind::kEnds) return static_cast<void>(open_rows_.erase(event.task.tid));
    if (!model::is_set(row.thread)) {
      row.thread = observation.catalog().add(
          model::Thread{observation.process(event.task.pid), event.task.tid});
    }
    row.start = event.time;
    row.reason = event.kind == Kind::kBlocks ? model::OffCpu::Reason::kBlocked
                                             : model::OffCpu::Reason::kPreempted;
  }

  void close_row(Observation& observation, model::OffCpu& row, model::Time end) {
    if (row.start == 0) return;
    const model::Catalog& catalog = observation.catalog();
    const uint32_t pid = catalog[catalog[row.thread].process].pid;
    collection_->for_collected(pid, row.start, end, [&](model::Time from, model::Time to) {
      observation.events().add(model::OffCpu{from, to, row.thread, row.reason});
    });
    row.start = 0;
  }

  std::shared_ptr<CollectionLog> collection_;
  std::optional<SwitchEvents> source_;
  std::vector<SwitchEvent> pending_;
  std::unordered_map<uint32_t, model::OffCpu> open_rows_;  // by thread; start is 0 while it runs
};

}  // namespace

std::shared_ptr<Watcher> make_off_cpu_watcher(std::shared_ptr<CollectionLog> collection) {
  return std::make_shared<OffCpuWatcher>(std::move(collection));
}

}  // namespace waveprof::launch
