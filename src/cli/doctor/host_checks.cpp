#include <linux/perf_event.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "analysis/summary/summary.h"
#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "capture/clock.h"
#include "cli/doctor/checks.h"
#include "launch/capture_folder.h"
#include "launch/passes.h"
#include "trace/open.h"

namespace waveprof::cli {
namespace {

using Result = Check::Result;

// Records a shell, so that the whole way from preloading to reading is tried.
Check check_recording(bool self_test) {
  const char* topic = "Recording";
  const TemporaryFolder folder;
  const char* script = self_test ? "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done" : ":";
  try {
    launch::run({.command = {"/bin/sh", "-c", script}, .folder = folder.path()});
  } catch (const Error& error) {
    return {topic, Result::kBroken, error.what()};
  }
  trace::Recording recording = trace::open({folder.path()});
  const analysis::Summary summary = analysis::summarize(recording);
  if (summary.command.empty() || !summary.complete) {
    return {topic, Result::kBroken, "the agent did not record /bin/sh",
            "see the loader's message above"};
  }
  if (!self_test) return {topic, Result::kWorks, "the agent loads, and its capture can be read"};
  return {topic, summary.samples > 0 ? Result::kWorks : Result::kBroken,
          fmt::format("a busy shell gave {} stack samples in {}", summary.samples,
                      format_duration(summary.duration_ns))};
}

Check check_perf_events() {
  const char* topic = "CPU sampling";
  perf_event_attr event{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_TASK_CLOCK};
  event.exclude_kernel = 1;
  const int descriptor = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (descriptor >= 0) {
    close(descriptor);
    return {topic, Result::kWorks, "perf events give the full rate, and time off the CPU"};
  }
  return {topic, Result::kLimited,
          fmt::format("perf events are refused ({}), so threads are stopped for each sample, 250 "
                      "times a second, and time off the CPU is not recorded",
                      std::strerror(errno)),
          "sysctl kernel.perf_event_paranoid=2; in a container, add the PERFMON capability"};
}

Check check_clock() {
  if (capture::counter_is_reliable()) return {"Clock", Result::kWorks, "the time-stamp counter"};
  return {"Clock", Result::kLimited,
          "the kernel does not trust the time-stamp counter, so each record reads the slower "
          "system clock"};
}

Check check_folder() {
  constexpr double kComfortableBytes = 1e9;
  const char* topic = "This folder";
  struct statvfs space{};
  if (access(".", W_OK) != 0 || statvfs(".", &space) != 0) {
    return {topic, Result::kLimited, "not writable", "give record another with -d"};
  }
  const double free_bytes = static_cast<double>(space.f_bavail) * space.f_frsize;
  std::string detail = format_bytes(free_bytes) + " free";
  if (launch::is_network_folder("."))
    detail += "; on a network file system, so parts are staged locally";
  if (free_bytes >= kComfortableBytes) return {topic, Result::kWorks, detail};
  return {topic, Result::kLimited, detail,
          "records are dropped when it fills; use -d or --ring-buffer"};
}

void check_host(Checkup& checkup) {
  checkup.checks.push_back(check_recording(checkup.self_test));
  checkup.checks.push_back(check_perf_events());
  checkup.checks.push_back(check_clock());
  checkup.checks.push_back(check_folder());
}

const CheckRegistration kRegistration(0, check_host);

}  // namespace
}  // namespace waveprof::cli
