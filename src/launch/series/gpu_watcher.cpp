// A management library can take a second to start and milliseconds for a reading, so it has a
// thread of its own. That thread only appends to `readings_`; the launcher's thread turns them into
// rows.
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "capture/clock.h"
#include "launch/series/periodic_watcher.h"
#include "launch/series/watchers.h"
#include "launch/signal_relay.h"

namespace waveprof::launch {
namespace {

using model::Time;

// The driver renews its figures every 20 to 1000 ms.
constexpr uint64_t kShortestPeriodNs = 10'000'000;
constexpr uint64_t kDrainPeriodNs = 200'000'000;

struct Reading {
  uint32_t gpu;
  const char* name;
  const char* unit;
  Time time;
  double value;
};

class GpuWatcher : public Watcher {
 public:
  GpuWatcher(SeriesRequest request, std::unique_ptr<GpuSensors> sensors)
      : request_(std::move(request)), sensors_(std::move(sensors)) {}
  ~GpuWatcher() override {
    stop();
    close(stop_event_);
  }

  void start(Observation& observation, uint32_t pid) override {
    process_ = observation.process(pid);
    const SignalsBlocked blocked;
    thread_ = std::thread([this] { read_until_stopped(); });
  }

  uint64_t poll(Observation& observation) override {
    std::vector<Reading> readings;
    {
      const std::lock_guard lock(mutex_);
      readings.swap(readings_);
    }
    for (const Reading& reading : readings) {
      const auto [entry, is_new] = writers_.try_emplace({reading.gpu, reading.name});
      if (is_new) describe(observation.catalog(), reading.gpu);
      const std::string name =
          replace_all(reading.name, "gpu_", fmt::format("gpu{}_", reading.gpu));
      entry->second.add(observation, {.process = process_}, name, reading.unit, reading.time,
                        reading.value);
    }
    return kDrainPeriodNs;
  }

  void finish(Observation& observation) override {
    stop();
    poll(observation);
    for (auto& [key, writer] : writers_) writer.flush(observation);
  }

 private:
  // The library numbers the machine's GPUs, and a runtime those that one process may see. So a
  // series has the number in its name instead of a Device, and the UUID tells which one that is.
  void describe(model::Catalog& catalog, uint32_t gpu) const {
    for (const auto& [key, text] :
         {std::pair("name", gpus_[gpu].name), {"uuid", gpus_[gpu].uuid}}) {
      catalog.add(model::Attribute{.process = process_,
                                   .name = catalog.intern(fmt::format("gpu{}_{}", gpu, key)),
                                   .value = catalog.intern(text)});
    }
  }

  void stop() {
    eventfd_write(stop_event_, 1);
    if (thread_.joinable()) thread_.join();
  }

  // False when told to stop.
  bool wait(uint64_t nanoseconds) const {
    pollfd event{stop_event_, POLLIN, 0};
    const timespec timeout{static_cast<time_t>(nanoseconds / 1'000'000'000),
                           static_cast<long>(nanoseconds % 1'000'000'000)};
    return ppoll(&event, 1, &timeout, nullptr) <= 0;
  }

  std::vector<uint32_t> chosen_gpus() const {
    std::vector<uint32_t> chosen = request_.gpus;
    for (uint32_t gpu = 0; request_.gpus.empty() && gpu < gpus_.size(); ++gpu)
      chosen.push_back(gpu);
    const auto absent = std::lower_bound(chosen.begin(), chosen.end(), gpus_.size());
    if (absent != chosen.end()) warn("this machine has no GPU {}", *absent);
    chosen.erase(absent, chosen.end());
    return chosen;
  }

  void read_until_stopped() {
    const Time end = capture::nanoseconds() + request_.delay_ns + request_.duration_ns;
    if (request_.delay_ns != 0 && !wait(request_.delay_ns)) return;
    gpus_ = sensors_->open();
    const std::vector<uint32_t> chosen = chosen_gpus();
    while (!chosen.empty() && (request_.duration_ns == 0 || capture::nanoseconds() < end)) {
      for (const uint32_t gpu : chosen) read(gpu);
      if (!wait(std::max(request_.period_ns, kShortestPeriodNs))) break;
    }
  }

  void read(uint32_t gpu) {
    const auto put = [this, gpu](const char* name, const char* unit, double value) {
      const std::lock_guard lock(mutex_);
      readings_.push_back({gpu, name, unit, capture::nanoseconds(), value});
    };
    for (const std::string& metric : request_.gpu_metrics) sensors_->read(gpu, metric, put);
  }

  SeriesRequest request_;
  std::unique_ptr<GpuSensors> sensors_;
  int stop_event_ = eventfd(0, EFD_CLOEXEC);
  std::thread thread_;
  std::vector<GpuSensors::Gpu> gpus_;  // complete before the first reading
  std::mutex mutex_;
  std::vector<Reading> readings_;
  model::ProcessId process_{};
  std::map<std::pair<uint32_t, std::string_view>, SeriesWriter> writers_;
};

}  // namespace

std::shared_ptr<Watcher> make_gpu_watcher(const SeriesRequest& request,
                                          std::unique_ptr<GpuSensors> sensors) {
  return std::make_shared<GpuWatcher>(request, std::move(sensors));
}

}  // namespace waveprof::launch
