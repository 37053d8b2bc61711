// Decides when the process collects: by the program's pause and resume calls, or by a schedule.
#include <cstdlib>
#include <mutex>

#include "agent/guards.h"
#include "agent/lifecycle.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

constinit Mutex change_mutex;
constinit const char* schedule = nullptr;  // "DELAY:LENGTH:REPEATS,..." in nanoseconds
constinit bool counts_references = false;
constinit bool ever_called = false;
constinit int64_t references = 0;
// A schedule's thread ends when this is no longer the value that it started with.
constinit std::atomic<uintptr_t> recording_number = 0;

void set_collecting(bool on) {
  if (on == collecting()) return;
  if (on) switches.collecting = true;
  for (Listener* listener : listeners()) listener->collecting_changed(on);
  if (!on) switches.collecting = false;
}

struct Phase {
  bool collecting;
  model::Time until;
};
constexpr model::Time kNever = ~model::Time{0};

Phase phase_at(model::Time now) {
  model::Time start = number_setting(variable::kLaunchNs, 0);
  for (char* next = const_cast<char*>(schedule); *next != '\0';) {
    const uint64_t delay = std::strtoull(next, &next, 10);
    const uint64_t length = std::strtoull(next + 1, &next, 10);
    const uint64_t repeats = std::strtoull(next + 1, &next, 10);
    if (*next == ',') ++next;
    if (length == 0) return now < start + delay ? Phase{false, start + delay} : Phase{true, kNever};
    const uint64_t round = (now - start) / (delay + length);
    if (repeats == 0 || round < repeats) {
      const model::Time opens = start + round * (delay + length) + delay;
      return now < opens ? Phase{false, opens} : Phase{true, opens + length};
    }
    start += repeats * (delay + length);
  }
  return {false, kNever};
}

void* follow_schedule(void* number) {
  for (;;) {
    Phase phase{};
    {
      const std::lock_guard lock(change_mutex);
      if (recording_number != reinterpret_cast<uintptr_t>(number)) return nullptr;
      phase = phase_at(nanoseconds());
      set_collecting(phase.collecting);
    }
    if (phase.until == kNever) return nullptr;
    const timespec until{static_cast<time_t>(phase.until / 1'000'000'000),
                         static_cast<long>(phase.until % 1'000'000'000)};
    clock_nanosleep(CLOCK_BOOTTIME, TIMER_ABSTIME, &until, nullptr);
  }
}

void start_schedule() {
  if (!start_background_thread(follow_schedule, reinterpret_cast<void*>(++recording_number))) {
    warn("cannot start a thread, so collection periods are not followed");
  }
}

void request(bool resume) {
  if (!active()) return;
  const KeptErrno kept;
  const std::lock_guard lock(change_mutex);
  const bool is_first_call = !ever_called;
  ever_called = true;
  if (schedule != nullptr) {
    if (is_first_call) warn("pause and resume calls are ignored, as collection periods are set");
  } else if (!counts_references) {
    set_collecting(resume);
  } else if (resume || !is_first_call) {
    references += resume ? 1 : -1;
    if (!resume && references == -1) warn("the program paused more often than it resumed");
    set_collecting(references > 0);
  }
}

}  // namespace

void begin_collection() {
  schedule = setting(variable::kPeriods);
  counts_references = number_setting(variable::kCountRegionReferences, 0) != 0;
  ever_called = false;
  references = 0;
  if (schedule != nullptr) {
    switches.collecting = phase_at(nanoseconds()).collecting;
    start_schedule();
  } else {
    switches.collecting = number_setting(variable::kSelectedRegions, 0) == 0;
  }
}

void end_collection() {
  const std::lock_guard lock(change_mutex);
  ++recording_number;
  set_collecting(false);
}

void restart_collection_after_fork() {
  change_mutex.reset_after_fork();
  if (schedule != nullptr) start_schedule();
}

void pause_collection() {
  request(false);
}

void resume_collection() {
  request(true);
}

}  // namespace waveprof::agent
