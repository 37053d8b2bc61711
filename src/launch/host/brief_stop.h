// One stop of one thread by ptrace. Nothing here waits, and the thread is let go with its system
// call unharmed. Use it on one thread of the launcher.
#pragma once

#include <functional>
#include <optional>

#include "binary/stacks/registers.h"
#include "launch/host/interrupted_call.h"

namespace waveprof::launch {

class BriefStop {
 public:
  // Nothing if the thread may not be traced, which errno then says, or has ended.
  static std::optional<BriefStop> request(Task task);

  // Nothing until the thread stands still. It stays so until proceed() is called.
  std::optional<user_regs_struct> registers() const;
  // Calls `look` once the thread stands still. Returns true when it is no longer traced.
  bool proceed(const std::function<void(const binary::Registers&)>& look);
  // It has been looked at, and is still traced only to finish a transfer.
  bool is_transferring() const { return transfer_.has_value(); }
  // Ends such a transfer where it is.
  void hurry() const;

 private:
  explicit BriefStop(Task task) : task_(task) {}

  bool continue_transfer(int status, const user_regs_struct& registers);
  void start_next_call();

  Task task_;
  std::optional<RestOfTransfer> transfer_;
  bool is_inside_call_ = false;
};

}  // namespace waveprof::launch
