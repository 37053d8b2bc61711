#include "agent/causal/delays.h"

#include <algorithm>

#include "agent/agent.h"
#include "agent/guards.h"

namespace waveprof::agent::causal {

constinit capture::CausalBoard* board = nullptr;

namespace {

// More delay arrives during each sleep; at a speed-up of 100% that would never end.
constexpr int kMaxSleeps = 16;

WAVEPROF_THREAD_LOCAL std::atomic<uint64_t> delayed_ns = 0;
WAVEPROF_THREAD_LOCAL uint64_t overslept_ns = 0;
WAVEPROF_THREAD_LOCAL bool catching_up = false;

void raise_to(std::atomic<uint64_t>& value, uint64_t floor) {
  for (uint64_t seen = value; seen < floor && !value.compare_exchange_weak(seen, floor);) continue;
}

uint64_t sleep_for(uint64_t length) {
  const KeptErrno kept;
  const model::Time start = nanoseconds();
  const timespec time{static_cast<time_t>(length / 1'000'000'000),
                      static_cast<long>(length % 1'000'000'000)};
  syscall(SYS_nanosleep, &time, nullptr);
  return nanoseconds() - start;
}

uint64_t debt() {
  raise_to(delayed_ns, board->forgiven_ns);
  const uint64_t delayed = delayed_ns;
  return std::max(board->delay_ns.load(), delayed) - delayed;
}

}  // namespace

void catch_up() {
  if (board == nullptr || debt() == 0) return;
  const Reentry reentry(catching_up);
  if (reentry.nested()) return;
  for (int sleeps = 0; sleeps < kMaxSleeps; ++sleeps) {
    const uint64_t owed = debt();
    if (owed == 0) return;
    if (overslept_ns < owed) overslept_ns += sleep_for(owed - overslept_ns);
    const uint64_t paid = std::min(owed, overslept_ns);
    overslept_ns -= paid;
    delayed_ns += paid;
  }
}

void delay_others(uint64_t nanoseconds) {
  raise_to(delayed_ns, board->forgiven_ns);
  raise_to(board->delay_ns, delayed_ns += nanoseconds);
}

void waive_delays() {
  if (board == nullptr || debt() == 0) return;
  raise_to(delayed_ns, board->delay_ns);
  overslept_ns = 0;
}

uint64_t virtual_time() {
  raise_to(delayed_ns, board->forgiven_ns);
  return nanoseconds() - delayed_ns;
}

}  // namespace waveprof::agent::causal
