// Reads a call graph's components where regions begin and end, into series of the region's thread.
// It goes to the kernel directly, since libc's calls may be wrapped or be cancellation points.
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "agent/runtimes/wrapping.h"
#include "base/variables.h"
#include "model/host_series.h"

namespace waveprof::agent {
namespace {

using model::HostQuantity;
using enum model::HostQuantity;

constexpr size_t kMaxCounters = 16;

struct Counter {
  perf_event_attr attributes;
  const char* name;
};
constinit Counter counters[kMaxCounters] = {};
constinit size_t counter_count = 0;
constinit uint64_t wanted_quantities = 0;  // a bit for each

// The program may close a descriptor and get its number again, so each is checked before use.
struct OpenCounter {
  int descriptor;
  uint64_t id;  // 0 until opened
  bool failed;
  model::SeriesId series;

  bool is_open() const {
    uint64_t current = 0;
    return id != 0 && ioctl(descriptor, PERF_EVENT_IOC_ID, &current) == 0 && current == id;
  }
};

struct ThreadState {
  model::SeriesId series[std::size(model::kHostSeries)];
  OpenCounter counters[kMaxCounters];
  uint64_t own_bytes_read;
};
// Too large for the static storage of a process that is attached to. It is mapped rather than
// allocated, since a thread's first reading may be in a signal handler.
WAVEPROF_THREAD_LOCAL ThreadState* state = nullptr;
WAVEPROF_THREAD_LOCAL bool busy = false;

bool map_state() {
  void* const memory =
      mmap(nullptr, sizeof *state, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) state = static_cast<ThreadState*>(memory);
  return state != nullptr;
}

template <class... Quantities>
bool wanted(Quantities... quantities) {
  return ((wanted_quantities >> static_cast<int>(quantities) & 1) || ...);
}

void put(model::SeriesId& series, std::string_view name, std::string_view unit, uint64_t now,
         double value) {
  if (!is_set(series)) {
    series =
        define(model::Series{.thread = this_thread(), .name = intern(name), .unit = intern(unit)});
  }
  emit(model::SeriesPoint{now, value, series}, Clock::kTicks);
}

void put(HostQuantity quantity, uint64_t now, double value) {
  const auto& [name, unit] = series_of(quantity);
  if (wanted(quantity)) put(state->series[static_cast<int>(quantity)], name, unit, now, value);
}

template <size_t kSize>
void read_text(const char* path, char (&text)[kSize]) {
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  const long size = std::max(0L, syscall(SYS_read, file, text, kSize - 1));
  syscall(SYS_close, file);
  text[size] = '\0';
  state->own_bytes_read += size;
}

double number_after(const char* text, const char* label) {
  const char* found = std::strstr(text, label);
  return found == nullptr ? 0 : std::strtoull(found + std::strlen(label), nullptr, 10);
}

void read_usage(uint64_t now) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  put(kUserTime, now, usage.ru_utime.tv_sec * 1e9 + usage.ru_utime.tv_usec * 1e3);
  put(kSystemTime, now, usage.ru_stime.tv_sec * 1e9 + usage.ru_stime.tv_usec * 1e3);
  put(kMinorFaults, now, usage.ru_minflt);
  put(kMajorFaults, now, usage.ru_majflt);
  put(kVoluntarySwitches, now, usage.ru_nvcsw);
  put(kInvoluntarySwitches, now, usage.ru_nivcsw);
}

// Not getrusage, whose peak starts at that of the program that ran exec.
void read_memory(uint64_t now) {
  char text[4096];
  read_text("/proc/thread-self/status", text);
  put(kResidentMemory, now, number_after(text, "VmRSS:") * 1024);
  put(kPeakMemory, now, number_after(text, "VmHWM:") * 1024);
  put(kVirtualMemory, now, number_after(text, "VmSize:") * 1024);
}

void read_io(uint64_t now) {
  char text[512];
  const uint64_t own = state->own_bytes_read;
  read_text("/proc/self/io", text);
  put(kBytesRead, now, number_after(text, "rchar:") - own);
  put(kBytesWritten, now, number_after(text, "wchar:"));
  put(kStorageBytesRead, now, number_after(text, "\nread_bytes:"));
  put(kStorageBytesWritten, now, number_after(text, "\nwrite_bytes:"));
}

void read_counter(const Counter& counter, OpenCounter& own, uint64_t now) {
  if (own.failed) return;
  if (own.id == 0) {
    own.descriptor =
        syscall(SYS_perf_event_open, &counter.attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    ioctl(own.descriptor, PERF_EVENT_IOC_ID, &own.id);
  }
  struct {
    uint64_t count, enabled, running;
  } value{};
  own.failed = !own.is_open() || syscall(SYS_read, own.descriptor, &value, sizeof value) < 0;
  if (own.failed) return count_loss("threads_without_cpu_counter");
  state->own_bytes_read += sizeof value;
  const double scale = value.running == 0 ? 0 : static_cast<double>(value.enabled) / value.running;
  put(own.series, counter.name, "events", now, value.count * scale);
}

void measure(uint64_t now) {
  const Reentry reentry(busy);
  if (reentry.nested()) return;
  const KeptErrno kept;
  if (state == nullptr && !map_state()) return count_loss("readings_without_memory");
  if (wanted(kThreadCpuTime)) {
    put(kThreadCpuTime, now, capture::read_clock(CLOCK_THREAD_CPUTIME_ID));
  }
  if (wanted(kCpuTime)) put(kCpuTime, now, capture::read_clock(CLOCK_PROCESS_CPUTIME_ID));
  for (size_t i = 0; i < counter_count; ++i) read_counter(counters[i], state->counters[i], now);
  if (wanted(kUserTime, kSystemTime, kMinorFaults, kMajorFaults, kVoluntarySwitches,
             kInvoluntarySwitches)) {
    read_usage(now);
  }
  if (wanted(kResidentMemory, kPeakMemory, kVirtualMemory)) read_memory(now);
  if (wanted(kBytesRead, kBytesWritten, kStorageBytesRead, kStorageBytesWritten)) read_io(now);
}

// Each setting is "TYPE CONFIG CONFIG1 EXCLUDE_USER EXCLUDE_KERNEL NAME".
void configure_counters() {
  for (counter_count = 0; counter_count < kMaxCounters; ++counter_count) {
    FixedText<48> name;
    char* next =
        const_cast<char*>(setting(name.add(variable::kRegionCounter).add(counter_count).view()));
    if (next == nullptr) break;
    perf_event_attr& attributes = counters[counter_count].attributes;
    attributes.size = sizeof attributes;
    attributes.type = std::strtoull(next, &next, 10);
    attributes.config = std::strtoull(next, &next, 10);
    attributes.config1 = std::strtoull(next, &next, 10);
    attributes.exclude_user = std::strtoull(next, &next, 10);
    attributes.exclude_kernel = std::strtoull(next, &next, 10);
    attributes.exclude_hv = 1;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    counters[counter_count].name = next + 1;
  }
}

void forget_thread() {
  if (state == nullptr) return;
  for (const OpenCounter& counter : state->counters) {
    if (counter.is_open()) syscall(SYS_close, counter.descriptor);
  }
  *state = {};
}

// The first and the last reading are those of the program as a whole.
class Readings final : public Listener {
  void started() override {
    wanted_quantities = number_setting(variable::kRegionQuantities, 0);
    configure_counters();
    switches.measure = measure;
    measure(ticks());
  }
  void thread_ending() override {
    forget_thread();
    if (state != nullptr) munmap(std::exchange(state, nullptr), sizeof *state);
  }
  void forked() override {
    forget_thread();
    measure(ticks());
  }
  void stopping() override { measure(ticks()); }
};
constinit Readings readings;

__attribute__((constructor)) void start() {
  add_listener(readings);
}

}  // namespace
}  // namespace waveprof::agent
