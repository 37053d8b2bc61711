// What code needs in order to run at any point of another program, signal handlers included.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>

namespace waveprof::agent {

class KeptErrno {
 public:
  ~KeptErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

// Goes to the kernel directly, since the target or a collector may have replaced libc's calls.
class BlockedSignals {
 public:
  BlockedSignals() {
    const uint64_t all = ~uint64_t{0};
    syscall(SYS_rt_sigprocmask, kSetMask, &all, &previous_, sizeof all);
  }
  ~BlockedSignals() {
    syscall(SYS_rt_sigprocmask, kSetMask, &previous_, nullptr, sizeof previous_);
  }

 private:
  static constexpr int kSetMask = 2;
  uint64_t previous_ = 0;
};

// Unlike pthread's, it is not seen by lock tracing, and a forked child may reset it.
class Mutex {
 public:
  void lock() {
    uint32_t expected = kFree;
    if (state_.compare_exchange_strong(expected, kHeld)) return;
    while (state_.exchange(kContended) != kFree) {
      syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, kContended, nullptr);
    }
  }

  void unlock() {
    if (state_.exchange(kFree) == kContended) syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
  }

  void reset_after_fork() { state_ = kFree; }

 private:
  enum : uint32_t { kFree, kHeld, kContended };
  std::atomic<uint32_t> state_ = kFree;
};

// Holds a mutex that signal handlers take too: no handler can interrupt its holder.
class CriticalSection {
 public:
  explicit CriticalSection(Mutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  ~CriticalSection() { mutex_.unlock(); }

 private:
  KeptErrno errno_;
  BlockedSignals signals_;
  Mutex& mutex_;
};

// Tells whether a signal handler has interrupted this thread in the same code.
class Reentry {
 public:
  explicit Reentry(bool& inside) : inside_(inside), nested_(inside) {
    inside_ = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  ~Reentry() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    inside_ = nested_;
  }
  bool nested() const { return nested_; }

 private:
  bool& inside_;
  bool nested_;
};

}  // namespace waveprof::agent
