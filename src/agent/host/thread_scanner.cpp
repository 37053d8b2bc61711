#include "agent/host/thread_scanner.h"

#include <dirent.h>
#include <fcntl.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "agent/agent.h"
#include "agent/host/sample_signal.h"
#include "agent/host/sampler_pool.h"

namespace waveprof::agent::host {
namespace {

constexpr useconds_t kScanInterval = 20'000;

constinit Mutex scan_mutex;
constinit const SamplingSettings* scan_settings = nullptr;
constinit uintptr_t scanner_number = 0;  // a scanner ends when this is no longer its own

// A sigwait() on a thread that blocks our signal would return it. And a thread that the launcher
// has borrowed is put back into its system call, which a signal at that moment would break.
bool can_be_sampled(uint32_t tid) {
  char text[4096] = {};
  std::snprintf(text, sizeof text, "/proc/self/task/%u/status", tid);
  const int file = open(text, O_RDONLY | O_CLOEXEC);
  const bool was_read = read(file, text, sizeof text - 1) > 0;
  close(file);
  constexpr std::string_view kField = "SigBlk:";
  const char* field = was_read ? std::strstr(text, kField.begin()) : nullptr;
  return field != nullptr && std::strstr(text, "\nTracerPid:\t0\n") != nullptr &&
         (std::strtoull(field + kField.size(), nullptr, 16) >> (kSampleSignal - 1) & 1) == 0;
}

void scan(uint32_t& next_ordinal) {
  pool::release_ended_threads();
  DIR* tasks = opendir("/proc/self/task");
  if (tasks == nullptr) return;
  while (const dirent* entry = readdir(tasks)) {
    const uint32_t tid = std::strtoul(entry->d_name, nullptr, 10);
    if (tid == 0 || pool::is_sampling(tid) || !can_be_sampled(tid)) continue;
    pool::start(*scan_settings, tid, tid == static_cast<uint32_t>(getpid()) ? 0 : next_ordinal++);
  }
  closedir(tasks);
}

void* keep_scanning(void* number) {
  for (uint32_t next_ordinal = 1;;) {
    usleep(kScanInterval);
    const std::lock_guard lock(scan_mutex);
    if (scanner_number != reinterpret_cast<uintptr_t>(number)) return nullptr;
    if (!sample_signal_is_ours()) {
      pool::stop_all();
      note("stack sampling ended early, because the program took over SIGURG");
      return nullptr;
    }
    scan(next_ordinal);
  }
}

}  // namespace

void start_thread_scanner(const SamplingSettings& settings) {
  const std::lock_guard lock(scan_mutex);
  scan_settings = &settings;
  if (!start_background_thread(keep_scanning, reinterpret_cast<void*>(++scanner_number))) {
    warn("cannot start a thread, so stacks are not sampled");
  }
}

void stop_thread_scanner() {
  const std::lock_guard lock(scan_mutex);
  ++scanner_number;
}

void forget_thread_scanner_after_fork() {
  scan_mutex.reset_after_fork();
}

}  // namespace waveprof::agent::host
