// The kernel's two ways to signal a thread only while it runs. Both may be used in a signal
// handler, and neither holds a file descriptor, so the target can neither run out nor close them.
#pragma once

#include <csignal>
#include <cstdint>

namespace waveprof::agent::causal {

// A perf event that counts in user mode only. A signal raised in the kernel would make a call
// that is about to block fail with EINTR.
class EventSignal {
 public:
  bool open(uint64_t period_ns);  // for the calling thread
  void close();
  void forget() { page_ = nullptr; }  // after fork, which does not copy it
  bool is_open() const { return page_ != nullptr; }

 private:
  void* page_ = nullptr;  // keeps the event alive
};

// Signals a thread at each scheduler tick that finds it running. A tick in the kernel is reported
// when the thread returns from there, so it names the system call or the faulting instruction.
class TickSignal {
 public:
  struct Elapsed {
    uint64_t user_ns = 0;
    uint64_t kernel_ns = 0;
  };

  bool open(uint32_t tid);
  void close();
  void forget() { timer_ = -1; }
  static bool sent(const siginfo_t& info);
  static uint64_t tick_ns();

  // In whole ticks, since the last call or open().
  Elapsed take_elapsed();
  // The CPU time since open().
  uint64_t precise_ns() const;

 private:
  int timer_ = -1;
  uint32_t tid_ = 0;
  uint64_t opened_ns_ = 0;
  Elapsed total_;
};

}  // namespace waveprof::agent::causal
