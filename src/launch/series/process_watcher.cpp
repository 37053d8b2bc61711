#include <unistd.h>

#include <ctime>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "capture/clock.h"
#include "launch/host/tasks.h"
#include "launch/series/periodic_watcher.h"
#include "launch/series/watchers.h"
#include "model/host_series.h"

namespace waveprof::launch {
namespace {

using model::HostQuantity;
using model::Time;

// The kernel adds up CPU time at its tick, so load over a shorter stretch would be noise.
constexpr uint64_t kLoadWindowNs = 50'000'000;
constexpr uint64_t kChildSearchNs = 50'000'000;

// The number after `label` in a file like /proc/PID/status.
std::optional<double> labelled(std::string_view text, std::string_view label) {
  const size_t at = text.find(label);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = trim(text.substr(at + label.size()));
  return parse_real(rest.substr(0, rest.find_first_of(" \n")));
}

class WatchedProcess {
 public:
  WatchedProcess(Observation& observation, uint32_t pid)
      : observation_(observation), pid_(pid), folder_(fmt::format("/proc/{}/", pid)) {}

  // False once the process has ended.
  bool read() {
    now_ = capture::nanoseconds();
    if (!read_stat()) return false;
    read_cpu_time();
    read_threads();
    const std::string io = read_status_file(folder_ + "io");
    put(HostQuantity::kBytesRead, labelled(io, "rchar:"));
    put(HostQuantity::kBytesWritten, labelled(io, "wchar:"));
    put(HostQuantity::kStorageBytesRead, labelled(io, "\nread_bytes:"));
    put(HostQuantity::kStorageBytesWritten, labelled(io, "\nwrite_bytes:"));
    return true;
  }

  void add_children(std::vector<uint32_t>& children) const {
    for (const auto& [tid, switches] : threads_) {
      for (const uint32_t child : children_of({pid_, tid})) children.push_back(child);
    }
  }

  void flush() {
    for (SeriesWriter& writer : writers_) writer.flush(observation_);
    load_.flush(observation_);
    thread_count_.flush(observation_);
  }

 private:
  struct Switches {
    double voluntary = 0;
    double involuntary = 0;
  };

  void put(SeriesWriter& writer, std::string_view name, std::string_view unit, double value) {
    if (!is_set(process_)) process_ = observation_.process(pid_);
    writer.add(observation_, {.process = process_}, name, unit, now_, value);
  }

  void put(HostQuantity quantity, std::optional<double> value, double scale = 1) {
    const auto& [name, unit] = series_of(quantity);
    if (value) put(writers_[static_cast<int>(quantity)], name, unit, *value * scale);
  }

  bool read_stat() {
    const std::string stat = read_status_file(folder_ + "stat");
    const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
    // As proc(5) numbers them; the first two are the id and the name.
    const auto field = [&fields](size_t number) { return fields[number - 3]; };
    if (fields.size() < 20 || (field(3) == "Z" && field(20) == "1")) return false;
    static const double tick_ns = 1e9 / sysconf(_SC_CLK_TCK);
    put(HostQuantity::kMinorFaults, parse_real(field(10)));
    put(HostQuantity::kMajorFaults, parse_real(field(12)));
    put(HostQuantity::kUserTime, parse_real(field(14)), tick_ns);
    put(HostQuantity::kSystemTime, parse_real(field(15)), tick_ns);
    put(thread_count_, "threads", "count", parse_real(field(20)).value_or(0));
    return true;
  }

  void read_cpu_time() {
    clockid_t clock{};
    if (clock_getcpuclockid(pid_, &clock) != 0) return;
    const uint64_t cpu_time = capture::read_clock(clock);
    if (cpu_time < load_cpu_time_) return;
    put(HostQuantity::kCpuTime, cpu_time);
    if (now_ - load_time_ < kLoadWindowNs) return;
    if (load_time_ != 0) {
      put(load_, "cpu_load", "%", 100.0 * (cpu_time - load_cpu_time_) / (now_ - load_time_));
    }
    load_time_ = now_;
    load_cpu_time_ = cpu_time;
  }

  // The kernel counts switches for each thread only, and forgets those that have ended.
  void read_threads() {
    std::map<uint32_t, Switches> alive;
    for (const Task task : tasks_of(pid_)) {
      const std::string status = task_file(task, "status");
      if (!labelled(status, "VmRSS:")) continue;
      if (alive.empty()) {
        put(HostQuantity::kResidentMemory, labelled(status, "VmRSS:"), 1024);
        put(HostQuantity::kPeakMemory, labelled(status, "VmHWM:"), 1024);
        put(HostQuantity::kVirtualMemory, labelled(status, "VmSize:"), 1024);
      }
      const Switches now{labelled(status, "\nvoluntary_ctxt_switches:").value_or(0),
                         labelled(status, "nonvoluntary_ctxt_switches:").value_or(0)};
      const Switches before = threads_[task.tid];
      total_.voluntary += std::max(0.0, now.voluntary - before.voluntary);
      total_.involuntary += std::max(0.0, now.involuntary - before.involuntary);
      alive[task.tid] = now;
    }
    threads_ = std::move(alive);
    put(HostQuantity::kVoluntarySwitches, total_.voluntary);
    put(HostQuantity::kInvoluntarySwitches, total_.involuntary);
  }

  Observation& observation_;
  uint32_t pid_;
  std::string folder_;
  model::ProcessId process_{};
  Time now_ = 0;
  SeriesWriter writers_[std::size(model::kHostSeries)];
  SeriesWriter load_;
  SeriesWriter thread_count_;
  Time load_time_ = 0;
  uint64_t load_cpu_time_ = 0;
  std::map<uint32_t, Switches> threads_;
  Switches total_;
};

class ProcessWatcher : public PeriodicWatcher {
 public:
  using PeriodicWatcher::PeriodicWatcher;

  void finish(Observation& /*observation*/) override {
    for (auto& [pid, process] : processes_) process.flush();
  }

 private:
  void begin(Observation& observation, uint32_t pid) override {
    processes_.try_emplace(pid, observation, pid);
  }

  void read(Observation& observation, Time now) override {
    const bool search = now - searched_ >= kChildSearchNs;
    if (search) searched_ = now;
    std::vector<uint32_t> children;
    for (auto entry = processes_.begin(); entry != processes_.end();) {
      const bool alive = entry->second.read();
      if (alive && search) entry->second.add_children(children);
      if (!alive) entry->second.flush();
      entry = alive ? std::next(entry) : processes_.erase(entry);
    }
    for (const uint32_t child : children) processes_.try_emplace(child, observation, child);
  }

  std::map<uint32_t, WatchedProcess> processes_;
  Time searched_ = 0;
};

}  // namespace

std::shared_ptr<Watcher> make_process_watcher(const SeriesRequest& request) {
  return std::make_shared<ProcessWatcher>(request);
}

}  // namespace waveprof::launch
