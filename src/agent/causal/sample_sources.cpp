#include "agent/causal/sample_sources.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <utility>

#include "agent/causal/sample_signal.h"
#include "capture/clock.h"

namespace waveprof::agent::causal {
namespace {

constinit char timer_label = 0;

// The kernel's encoding of a thread's CPU clocks, of which libc offers only the precise one.
enum class CpuClock : uint32_t { kUserAndKernelTicks, kUserTicks, kPrecise };
clockid_t thread_clock(uint32_t tid, CpuClock kind) {
  constexpr uint32_t kPerThread = 4;
  return static_cast<clockid_t>(~tid << 3 | kPerThread | static_cast<uint32_t>(kind));
}

// Before Linux 5.10, a CPU timer could raise its signal in the middle of a system call.
bool timers_wait_for_user_mode() {
  static constinit std::atomic<int> version = 0;
  if (version == 0) {
    utsname names{};
    uname(&names);
    int major = 0;
    int minor = 0;
    const char* dot = std::from_chars(names.release, std::end(names.release), major).ptr;
    std::from_chars(dot + 1, std::end(names.release), minor);
    version = major * 1000 + minor;
  }
  return version >= 5010;
}

}  // namespace

bool EventSignal::open(uint64_t period_ns) {
  perf_event_attr attributes{
      .type = PERF_TYPE_SOFTWARE, .size = sizeof attributes, .config = PERF_COUNT_SW_TASK_CLOCK};
  attributes.sample_period = period_ns;
  attributes.exclude_kernel = 1;
  attributes.exclude_hv = 1;
  const int descriptor = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (descriptor < 0) return false;

  void* page = mmap(nullptr, getpagesize(), PROT_READ, MAP_SHARED, descriptor, 0);
  if (page != MAP_FAILED) {
    page_ = page;
    const f_owner_ex thread{F_OWNER_TID, static_cast<pid_t>(syscall(SYS_gettid))};
    fcntl(descriptor, F_SETOWN_EX, &thread);
    fcntl(descriptor, F_SETSIG, kSampleSignal);
    fcntl(descriptor, F_SETFL, O_ASYNC);
  }
  syscall(SYS_close, descriptor);
  return is_open();
}

void EventSignal::close() {
  if (is_open()) munmap(std::exchange(page_, nullptr), getpagesize());
}

bool TickSignal::open(uint32_t tid) {
  tid_ = tid;
  opened_ns_ = capture::read_clock(thread_clock(tid, CpuClock::kPrecise));
  take_elapsed();
  sigevent event{.sigev_value{.sival_ptr = &timer_label},
                 .sigev_signo = kSampleSignal,
                 .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = static_cast<pid_t>(tid);
  const CpuClock clock =
      timers_wait_for_user_mode() ? CpuClock::kUserAndKernelTicks : CpuClock::kUserTicks;
  if (syscall(SYS_timer_create, thread_clock(tid, clock), &event, &timer_) != 0) return false;
  // Less than any tick, however the time of a virtual CPU is trimmed.
  constexpr timespec kInterval{0, 100'000};
  const itimerspec schedule{kInterval, kInterval};
  return syscall(SYS_timer_settime, timer_, 0, &schedule, nullptr) == 0;
}

void TickSignal::close() {
  if (timer_ >= 0) syscall(SYS_timer_delete, std::exchange(timer_, -1));
}

bool TickSignal::sent(const siginfo_t& info) {
  return info.si_code == SI_TIMER && info.si_ptr == &timer_label;
}

uint64_t TickSignal::tick_ns() {
  static constinit std::atomic<uint64_t> known = 0;
  if (known == 0) {
    timespec resolution{};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    known = resolution.tv_nsec;
  }
  return known;
}

uint64_t TickSignal::precise_ns() const {
  return capture::read_clock(thread_clock(tid_, CpuClock::kPrecise)) - opened_ns_;
}

TickSignal::Elapsed TickSignal::take_elapsed() {
  // In this order, a tick between the two reads cannot make the kernel's time shrink by much.
  const uint64_t user = capture::read_clock(thread_clock(tid_, CpuClock::kUserTicks));
  const uint64_t both = timers_wait_for_user_mode()
                            ? capture::read_clock(thread_clock(tid_, CpuClock::kUserAndKernelTicks))
                            : user;
  const Elapsed before = std::exchange(total_, {user, both - user});
  return {user - before.user_ns,
          total_.kernel_ns > before.kernel_ns ? total_.kernel_ns - before.kernel_ns : 0};
}

}  // namespace waveprof::agent::causal
