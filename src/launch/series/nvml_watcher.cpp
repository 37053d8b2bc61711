// NVML can take a second to start and milliseconds for a reading, so it has a thread of its own.
// That thread only appends to `readings_`; the launcher's thread turns them into rows.
#include <dlfcn.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "capture/clock.h"
#include "launch/series/periodic_watcher.h"
#include "launch/series/watchers.h"

namespace waveprof::launch {
namespace {

using model::Time;

// The driver renews its figures every 20 to 1000 ms.
constexpr uint64_t kShortestPeriodNs = 10'000'000;
constexpr uint64_t kDrainPeriodNs = 200'000'000;

// From nvml.h.
constexpr int kSuccess = 0;
constexpr int kGpuSensor = 0;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
struct Utilization {
  unsigned gpu;
  unsigned memory;
};
struct Memory {
  unsigned version = sizeof(Memory) | 2U << 24;
  uint64_t total;
  uint64_t reserved;
  uint64_t free;
  uint64_t used;
};

struct Gpu {
  uint32_t index;
  void* handle;
  char name[96];
  char uuid[96];
};

struct Reading {
  const Gpu* gpu;
  const char* name;
  const char* unit;
  Time time;
  double value;
};

class NvmlWatcher : public Watcher {
 public:
  NvmlWatcher(SeriesRequest request, void* library)
      : request_(std::move(request)), library_(library) {}
  ~NvmlWatcher() override {
    stop();
    close(stop_event_);
  }

  void start(Observation& observation, uint32_t pid) override {
    process_ = observation.process(pid);
    // Signals are for the launcher's own thread, and a new thread inherits the mask.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    thread_ = std::thread([this] { read_until_stopped(); });
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  uint64_t poll(Observation& observation) override {
    std::vector<Reading> readings;
    {
      const std::lock_guard lock(mutex_);
      readings.swap(readings_);
    }
    for (const Reading& reading : readings) {
      const model::Series owner{.process = process_, .device = device(observation, *reading.gpu)};
      writers_[{reading.gpu, reading.name}].add(observation, owner, reading.name, reading.unit,
                                                reading.time, reading.value);
    }
    return kDrainPeriodNs;
  }

  void finish(Observation& observation) override {
    stop();
    poll(observation);
    for (auto& [key, writer] : writers_) writer.flush(observation);
  }

 private:
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name));
    return function != nullptr && function(arguments...) == kSuccess;
  }

  // NVML numbers the machine's GPUs, CUDA those that one process may see: the device therefore
  // belongs to no process, and its UUID ties it to CUDA's.
  static model::DeviceId device(Observation& observation, const Gpu& gpu) {
    model::Catalog& catalog = observation.catalog();
    return catalog.add(model::Device{.index = gpu.index,
                                     .vendor = model::Vendor::kNvidia,
                                     .name = catalog.intern(gpu.name),
                                     .uuid = catalog.intern(gpu.uuid)});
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

  void find_gpus() {
    unsigned count = 0;
    if (call("nvmlInit_v2")) call("nvmlDeviceGetCount_v2", &count);
    std::vector<uint32_t> wanted = request_.gpus;
    for (uint32_t index = 0; request_.gpus.empty() && index < count; ++index) {
      wanted.push_back(index);
    }
    for (const uint32_t index : wanted) {
      Gpu gpu{index};
      if (index >= count || !call("nvmlDeviceGetHandleByIndex_v2", index, &gpu.handle)) {
        warn("NVML has no GPU {}", index);
        continue;
      }
      call("nvmlDeviceGetName", gpu.handle, +gpu.name, unsigned{sizeof gpu.name});
      call("nvmlDeviceGetUUID", gpu.handle, +gpu.uuid, unsigned{sizeof gpu.uuid});
      gpus_.push_back(gpu);
    }
  }

  void read_until_stopped() {
    const Time end = capture::nanoseconds() + request_.delay_ns + request_.duration_ns;
    if (request_.delay_ns != 0 && !wait(request_.delay_ns)) return;
    find_gpus();
    while (!gpus_.empty() && (request_.duration_ns == 0 || capture::nanoseconds() < end)) {
      for (const Gpu& gpu : gpus_) read(gpu);
      if (!wait(std::max(request_.period_ns, kShortestPeriodNs))) break;
    }
  }

  void read(const Gpu& gpu) {
    const auto wanted = [this](const char* metric) {
      const std::vector<std::string>& metrics = request_.gpu_metrics;
      return std::find(metrics.begin(), metrics.end(), metric) != metrics.end();
    };
    const auto put = [&](const char* name, const char* unit, double value) {
      const std::lock_guard lock(mutex_);
      readings_.push_back({&gpu, name, unit, capture::nanoseconds(), value});
    };
    Utilization busy{};
    if (wanted("busy") && call("nvmlDeviceGetUtilizationRates", gpu.handle, &busy)) {
      put("gpu_busy", "%", busy.gpu);
      put("gpu_memory_busy", "%", busy.memory);
    }
    Memory memory{};
    if (wanted("mem_usage") && call("nvmlDeviceGetMemoryInfo_v2", gpu.handle, &memory)) {
      put("gpu_memory_used", "bytes", memory.used);
    }
    unsigned value = 0;
    if (wanted("power") && call("nvmlDeviceGetPowerUsage", gpu.handle, &value)) {
      put("gpu_power", "W", value / 1000.0);
    }
    if (wanted("temp") && call("nvmlDeviceGetTemperature", gpu.handle, kGpuSensor, &value)) {
      put("gpu_temperature", "C", value);
    }
    if (wanted("clock") && call("nvmlDeviceGetClockInfo", gpu.handle, kSmClock, &value)) {
      put("gpu_clock", "MHz", value);
    }
    if (wanted("clock") && call("nvmlDeviceGetClockInfo", gpu.handle, kMemoryClock, &value)) {
      put("gpu_memory_clock", "MHz", value);
    }
  }

  SeriesRequest request_;
  void* library_;
  int stop_event_ = eventfd(0, EFD_CLOEXEC);
  std::thread thread_;
  std::vector<Gpu> gpus_;  // complete before the first reading
  std::mutex mutex_;
  std::vector<Reading> readings_;
  model::ProcessId process_{};
  std::map<std::pair<const Gpu*, std::string_view>, SeriesWriter> writers_;
};

}  // namespace

std::shared_ptr<Watcher> make_nvml_watcher(const SeriesRequest& request) {
  void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  return library == nullptr ? nullptr : std::make_shared<NvmlWatcher>(request, library);
}

}  // namespace waveprof::launch
