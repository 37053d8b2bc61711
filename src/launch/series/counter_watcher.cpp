#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "capture/clock.h"
#include "launch/host/tasks.h"
#include "launch/series/periodic_watcher.h"
#include "launch/series/watchers.h"

namespace waveprof::launch {
namespace {

class CounterWatcher : public PeriodicWatcher {
 public:
  CounterWatcher(const SeriesRequest& request, std::vector<CpuEvent> events)
      : PeriodicWatcher(request) {
    for (CpuEvent& event : events) counters_.push_back({std::move(event)});
  }

  // Counts outlive the process, so the last reading is its exact total.
  void finish(Observation& observation) override {
    const model::Time now = capture::nanoseconds();
    if (in_window(now)) read(observation, now);
    for (Counter& counter : counters_) {
      counter.writer.flush(observation);
      for (const int descriptor : counter.descriptors) close(descriptor);
      counter.descriptors.clear();
      if (!counter.estimated) continue;
      observation.catalog().add_note(fmt::format(
          "{} shared the hardware with other counters, so it is an estimate", counter.event.name));
    }
  }

 private:
  struct Counter {
    CpuEvent event;
    std::vector<int> descriptors;
    SeriesWriter writer;
    bool estimated = false;
  };

  void begin(Observation& observation, uint32_t pid) override {
    owner_.process = observation.process(pid);
    // A process that is attached to has threads already, which would not inherit the counter.
    const std::vector<Task> tasks = tasks_of(pid);
    for (Counter& counter : counters_) {
      for (const Task task : tasks) {
        const int descriptor = open_cpu_event(counter.event, task.tid);
        if (descriptor >= 0) {
          counter.descriptors.push_back(descriptor);
        } else if (errno != ESRCH) {
          warn("cannot count {} in thread {}: {}", counter.event.name, task.tid,
               std::strerror(errno));
          break;
        }
      }
    }
  }

  void read(Observation& observation, model::Time now) override {
    for (Counter& counter : counters_) {
      double total = 0;
      for (const int descriptor : counter.descriptors) {
        struct {
          uint64_t count, enabled, running;
        } value{};
        if (::read(descriptor, &value, sizeof value) != sizeof value || value.running == 0)
          continue;
        total += value.count * (static_cast<double>(value.enabled) / value.running);
        counter.estimated |= value.running < value.enabled;
      }
      if (counter.descriptors.empty()) continue;
      counter.writer.add(observation, owner_, counter.event.name, "events", now, total);
    }
  }

  std::vector<Counter> counters_;
  model::Series owner_{};
};

}  // namespace

std::shared_ptr<Watcher> make_counter_watcher(const SeriesRequest& request,
                                              std::vector<CpuEvent> events) {
  return std::make_shared<CounterWatcher>(request, std::move(events));
}

}  // namespace waveprof::launch
