// The part of the notice board through which an agent has the launcher hold its process's other
// threads still for a moment. It serves one process at a time.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>

namespace waveprof::capture {

// Threads whose names begin so go on running: the agent's, and those that they start.
inline constexpr char kUnheldThread[] = "waveprof";

struct HoldBoard {
  // The agent moves it to kAsked and kDone, and the launcher to the others.
  enum class Stage : uint32_t { kUnserved, kFree, kAsked, kHeld, kRefused, kDone };

  // One word, so that it can be a futex.
  struct State {
    State() = default;
    State(Stage stage, uint32_t pid) : word(pid << 8 | static_cast<uint32_t>(stage)) {}
    Stage stage() const { return Stage{word & 0xff}; }
    uint32_t pid() const { return word >> 8; }
    bool operator==(const State&) const = default;

    uint32_t word = 0;
  };

  // Returns false if it was not as expected.
  bool change(State from, State to) {
    if (!state.compare_exchange_strong(from, to)) return false;
    syscall(SYS_futex, &state, FUTEX_WAKE, INT_MAX);
    return true;
  }

  // Returns once it is no longer `seen`, or after so long, or for no reason.
  void wait_for_change(State seen, uint64_t most_ns) {
    const timespec timeout{static_cast<time_t>(most_ns / 1'000'000'000),
                           static_cast<long>(most_ns % 1'000'000'000)};
    syscall(SYS_futex, &state, FUTEX_WAIT, seen.word, &timeout);
  }

  std::atomic<State> state;
};

}  // namespace waveprof::capture
