// The memory through which the agents of one launcher tell it, and each other, what cannot be seen
// from outside. Posting makes no system call and never waits. It is not part of the capture.
#pragma once

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <optional>

#include "capture/hold_board.h"
#include "capture/sampling_board.h"
#include "model/ids.h"

namespace waveprof::capture {

struct Notice {
  enum class Kind : uint32_t {
    kOwnCollection,   // the process pauses or resumes by its own calls; `value` is 1 if it collects
    kTreeCollection,  // the same for all processes that have made no such call
    kThreadStarted,   // `id` is a thread's, and `value` the address of its function
    kRunsProgram,     // its path ends with `text`; a `value` is the time just before it started
    kExecFailed,      // it goes on as before
    kSignalSent,      // to the process, by the one whose id is `value`
    kReaped,          // `value` has its parent's id above 32 bits of the status that wait() gives
    kTracesItself,    // the program will use ptrace on its own threads, so nobody else may
    kForkedConfined,  // it has a child in which the agent, for fear of seccomp, does nothing
  };

  model::Time time;
  uint64_t value;
  uint32_t id;
  Kind kind;
  char text[32];  // ended by a zero byte
};

// A sign of the program's progress, from which a monitor tells its steps while nothing is traced.
struct Beat {
  // The later ones mark a step more surely.
  enum class Kind : uint32_t {
    kNone,
    kRange,      // an outermost range opens
    kGpuCall,    // a wait for the GPU, or the launch of a graph
    kOptimizer,  // an optimizer's step begins
    kMarker,     // a range opens that is named as a step
  };

  model::Time time;
  uint32_t pid;
  uint32_t tid;
  Kind kind;
};

// Any process may post. A reader that falls behind misses the oldest.
template <class Message>
struct MessageRing {
  static constexpr uint64_t kSlots = 8192;

  struct Slot {
    std::atomic<uint64_t> number;  // of its message, from 1; written last
    Message message;
  };

  void post(const Message& message) {
    const uint64_t number = ++posted;
    Slot& slot = slots[number % kSlots];
    slot.number = 0;
    slot.message = message;
    slot.number = number;
  }

  bool is_written(uint64_t number) const { return slots[number % kSlots].number >= number; }

  // Nothing before it is written, and once it is overwritten.
  std::optional<Message> read(uint64_t number) const {
    if (!is_written(number)) return std::nullopt;
    const Slot& slot = slots[number % kSlots];
    const Message message = slot.message;
    std::atomic_thread_fence(std::memory_order_acquire);
    return slot.number == number ? std::optional(message) : std::nullopt;
  }

  alignas(64) std::atomic<uint64_t> posted;
  Slot slots[kSlots];
};

struct NoticeBoard {
  // The file is the launcher's, reached through /proc. These show that the path still leads there,
  // and not to a file of a process that has since got the launcher's id.
  static constexpr int kSeals = F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW;

  // Each living process that has paused or resumed has a vote. The others collect if any votes so.
  struct alignas(8) Votes {
    uint32_t cast;
    uint32_t for_collecting;
  };

  // Call it when `collecting` has changed.
  void wake_followers() {
    ++changes;
    syscall(SYS_futex, &changes, FUTEX_WAKE, INT_MAX);
  }

  std::atomic<bool> collecting;
  bool collects_without_votes;
  std::atomic<uint32_t> changes;  // of `collecting`; a futex
  std::atomic<Votes> votes;
  SamplingBoard sampling;
  HoldBoard hold;
  // The launcher alone turns `collecting` on and off, and agents post beats.
  bool is_monitored;
  // The collectors that are to trace, and are not ready for it yet.
  std::atomic<int32_t> starting_collectors;
  MessageRing<Notice> notices;
  MessageRing<Beat> beats;
};

}  // namespace waveprof::capture
