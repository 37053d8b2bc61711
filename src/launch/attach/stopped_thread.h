// Holds threads of another process still, by ptrace, and lets them go on as if nothing had been.
#pragma once

#include <sys/user.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "launch/attach/process_image.h"

namespace waveprof::launch {

class StoppedThread {
 public:
  // Null if the thread has ended. An Error if it may not be traced.
  static std::unique_ptr<StoppedThread> stop(uint32_t pid, uint32_t tid);
  ~StoppedThread();

  // It goes on with these.
  user_regs_struct registers{};

  // It was waiting in a system call, which it will make again.
  bool is_waiting() const;
  // A signal came first, so it stands at the start of a handler.
  bool took_signal() const { return took_signal_; }
  uint64_t blocked_signals() const;

  // Makes a change of `registers` hold even if we are killed.
  void store_registers() const;

  // These give their results, and keep all of the thread's state. `spare_code` is the address of
  // kHomingCodeBytes that the process may run and does not use.
  uint64_t system_call(const ProcessMemory& memory, uint64_t spare_code, uint64_t number,
                       const std::vector<uint64_t>& arguments);
  uint64_t call(const ProcessMemory& memory, uint64_t spare_code, uint64_t function,
                const std::vector<uint64_t>& arguments, uint64_t stack);

 private:
  explicit StoppedThread(uint32_t tid) : tid_(tid) {}
  bool wait_until_stopped();
  user_regs_struct run(const user_regs_struct& entry, uint64_t after_last_call);
  int resume(bool stops_at_calls, long signal);

  uint32_t tid_;
  bool took_signal_ = false;
  bool has_ended_ = false;
};

std::vector<std::unique_ptr<StoppedThread>> stop_all_threads(uint32_t pid);

}  // namespace waveprof::launch
