// Series of the machine as a whole: its CPUs and a network interface.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "launch/host/tasks.h"
#include "launch/series/periodic_watcher.h"
#include "launch/series/watchers.h"

namespace waveprof::launch {
namespace {

using model::Time;

// /proc/stat counts in hundredths of a second.
constexpr uint64_t kLoadWindowNs = 100'000'000;

struct CpuTicks {
  double busy = 0;
  double all = 0;
};

std::map<uint32_t, CpuTicks> read_cpu_ticks() {
  constexpr size_t kIdle = 4;
  constexpr size_t kWaitingForIo = 5;
  constexpr size_t kStolen = 8;
  std::map<uint32_t, CpuTicks> cpus;
  const std::string stat = read_status_file("/proc/stat");
  for (const std::string_view line : split(stat, "\n")) {
    if (!line.starts_with("cpu")) break;
    const std::vector<std::string_view> fields = split(line, " ");
    const std::optional<uint64_t> number = parse_unsigned(fields[0].substr(3));
    for (size_t i = 1; number && i < fields.size() && i <= kStolen; ++i) {
      const double ticks = parse_real(fields[i]).value_or(0);
      cpus[*number].all += ticks;
      if (i != kIdle && i != kWaitingForIo) cpus[*number].busy += ticks;
    }
  }
  return cpus;
}

// For virtual machines, which have no cpufreq folder.
std::map<uint32_t, double> read_listed_megahertz() {
  std::map<uint32_t, double> megahertz;
  uint32_t cpu = 0;
  const std::string info = read_status_file("/proc/cpuinfo");
  for (const std::string_view line : split(info, "\n")) {
    const std::optional<double> value = parse_real(trim(line.substr(line.find(':') + 1)));
    if (value && line.starts_with("processor")) cpu = *value;
    if (value && line.starts_with("cpu MHz")) megahertz[cpu] = *value;
  }
  return megahertz;
}

class CpuWatcher : public PeriodicWatcher {
 public:
  CpuWatcher(const SeriesRequest& request, const IndexSet& wanted) : PeriodicWatcher(request) {
    for (const auto& [number, ticks] : read_cpu_ticks()) {
      if (!wanted.contains(number)) continue;
      const std::string path =
          fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/scaling_cur_freq", number);
      cpus_[number].kilohertz_path = exists(path) ? path : "";
    }
    std::vector<std::string> absent;
    for (const uint32_t number : wanted.members()) {
      if (!cpus_.contains(number) && absent.size() < 16) absent.push_back(std::to_string(number));
    }
    if (!absent.empty()) warn("this machine has no CPU {}", join(absent, ", "));
  }

  void finish(Observation& observation) override {
    for (auto& [number, cpu] : cpus_) {
      cpu.frequency.flush(observation);
      cpu.load.flush(observation);
    }
  }

 private:
  struct Cpu {
    std::string kilohertz_path;
    CpuTicks ticks;
    SeriesWriter frequency;
    SeriesWriter load;
  };

  void begin(Observation& observation, uint32_t pid) override {
    owner_.process = observation.process(pid);
  }

  void read(Observation& observation, Time now) override {
    std::map<uint32_t, double> listed;
    for (auto& [number, cpu] : cpus_) {
      double megahertz = 0;
      if (cpu.kilohertz_path.empty()) {
        if (listed.empty()) listed = read_listed_megahertz();
        megahertz = listed[number];
      } else {
        megahertz = parse_real(trim(read_status_file(cpu.kilohertz_path))).value_or(0) / 1000;
      }
      if (megahertz == 0) continue;
      cpu.frequency.add(observation, owner_, fmt::format("cpu{}_frequency", number), "MHz", now,
                        megahertz);
    }
    if (now - load_time_ >= kLoadWindowNs) read_loads(observation, now);
  }

  void read_loads(Observation& observation, Time now) {
    std::map<uint32_t, CpuTicks> ticks = read_cpu_ticks();
    for (auto& [number, cpu] : cpus_) {
      const CpuTicks current = ticks[number];
      if (load_time_ != 0 && current.all > cpu.ticks.all) {
        // The kernel's count of time waiting for I/O can go down.
        const double share = (current.busy - cpu.ticks.busy) / (current.all - cpu.ticks.all);
        cpu.load.add(observation, owner_, fmt::format("cpu{}_busy", number), "%", now,
                     100 * std::clamp(share, 0.0, 1.0));
      }
      cpu.ticks = current;
    }
    load_time_ = now;
  }

  std::map<uint32_t, Cpu> cpus_;
  model::Series owner_{};
  Time load_time_ = 0;
};

class NetworkWatcher : public PeriodicWatcher {
 public:
  NetworkWatcher(const SeriesRequest& request, const std::string& interface)
      : PeriodicWatcher(request), folder_("/sys/class/net/" + interface + "/statistics/") {
    if (!is_folder(folder_)) warn("this machine has no network interface '{}'", interface);
  }

  void finish(Observation& observation) override {
    for (Direction& direction : directions_) direction.writer.flush(observation);
  }

 private:
  struct Direction {
    const char* file;
    const char* name;
    const char* unit;
    std::optional<double> first;
    SeriesWriter writer;
  };

  void begin(Observation& observation, uint32_t pid) override {
    owner_.process = observation.process(pid);
  }

  void read(Observation& observation, Time now) override {
    for (auto& [file, name, unit, first, writer] : directions_) {
      const std::optional<double> total = parse_real(trim(read_status_file(folder_ + file)));
      if (!first) first = total;
      if (total) writer.add(observation, owner_, name, unit, now, *total - *first);
    }
  }

  std::string folder_;
  model::Series owner_{};
  Direction directions_[4] = {{"rx_bytes", "network_received", "bytes"},
                              {"tx_bytes", "network_sent", "bytes"},
                              {"rx_packets", "network_packets_received", "count"},
                              {"tx_packets", "network_packets_sent", "count"}};
};

}  // namespace

std::shared_ptr<Watcher> make_cpu_watcher(const SeriesRequest& request, const IndexSet& cpus) {
  return std::make_shared<CpuWatcher>(request, cpus);
}

std::shared_ptr<Watcher> make_network_watcher(const SeriesRequest& request,
                                              const std::string& interface) {
  return std::make_shared<NetworkWatcher>(request, interface);
}

}  // namespace waveprof::launch
