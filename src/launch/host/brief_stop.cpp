#include "launch/host/brief_stop.h"

#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

namespace waveprof::launch {
namespace {

constexpr int kSyscallStop = SIGTRAP | 0x80;
constexpr uint64_t kCodeSegmentOf64Bits = 0x33;

binary::Registers in_dwarf_order(const user_regs_struct& from) {
  binary::Registers registers;
  unsigned number = 0;
  for (const uint64_t value :
       {from.rax, from.rdx, from.rcx, from.rbx, from.rsi, from.rdi, from.rbp, from.rsp, from.r8,
        from.r9, from.r10, from.r11, from.r12, from.r13, from.r14, from.r15, from.rip}) {
    registers.set(number++, value);
  }
  return registers;
}

// The program's own signal, if that is what stopped the thread.
long signal_in(int status) {
  return status >> 8 == 0 && status != kSyscallStop ? status : 0;
}

}  // namespace

std::optional<BriefStop> BriefStop::request(Task task) {
  if (ptrace(PTRACE_SEIZE, task.tid, nullptr, PTRACE_O_TRACESYSGOOD) != 0) return std::nullopt;
  ptrace(PTRACE_INTERRUPT, task.tid, nullptr, nullptr);
  return BriefStop(task);
}

void BriefStop::hurry() const {
  ptrace(PTRACE_INTERRUPT, task_.tid, nullptr, nullptr);
}

std::optional<user_regs_struct> BriefStop::registers() const {
  user_regs_struct found{};
  if (ptrace(PTRACE_GETREGS, task_.tid, nullptr, &found) != 0) return std::nullopt;
  return found;
}

bool BriefStop::proceed(const std::function<void(const binary::Registers&)>& look) {
  siginfo_t event{};
  if (waitid(P_PID, task_.tid, &event, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0) {
    return true;
  }
  if (event.si_pid == 0) return false;
  if (event.si_code != CLD_TRAPPED && event.si_code != CLD_STOPPED) {
    // Its parent hears of its end only after us. Our own child is left for the main thread.
    const bool is_own_child = task_.tid == task_.pid && parent_of(task_.pid) == uint32_t(getpid());
    if (!is_own_child) waitpid(task_.tid, nullptr, WNOHANG | __WALL);
    return true;
  }
  user_regs_struct registers{};
  if (ptrace(PTRACE_GETREGS, task_.tid, nullptr, &registers) != 0) return false;  // it is dying
  if (transfer_) return !continue_transfer(event.si_status, registers);

  look(in_dwarf_order(registers));
  const long signal = signal_in(event.si_status);
  if (registers.cs == kCodeSegmentOf64Bits) {
    if (restart_failed_call(registers)) ptrace(PTRACE_SETREGS, task_.tid, nullptr, &registers);
    const bool is_our_stop = signal == 0 && (event.si_status & 0xff) == SIGTRAP;
    if (is_our_stop) transfer_ = RestOfTransfer::of(task_, registers);
  }
  if (!transfer_) return ptrace(PTRACE_DETACH, task_.tid, nullptr, signal) == 0;
  start_next_call();
  return false;
}

void BriefStop::start_next_call() {
  const user_regs_struct registers = transfer_->next_call();
  ptrace(PTRACE_SETREGS, task_.tid, nullptr, &registers);
  ptrace(PTRACE_SYSCALL, task_.tid, nullptr, nullptr);
}

// Any other stop is for a signal, which would have cut the transfer short without us too.
bool BriefStop::continue_transfer(int status, const user_regs_struct& registers) {
  if (status == kSyscallStop) is_inside_call_ = !is_inside_call_;
  if (status == kSyscallStop && is_inside_call_) {
    ptrace(PTRACE_SYSCALL, task_.tid, nullptr, nullptr);
    return true;
  }
  if (status == kSyscallStop && transfer_->advance(static_cast<int64_t>(registers.rax))) {
    start_next_call();
    return true;
  }
  ptrace(PTRACE_SETREGS, task_.tid, nullptr, &transfer_->at_return());
  return ptrace(PTRACE_DETACH, task_.tid, nullptr, signal_in(status)) != 0;
}

}  // namespace waveprof::launch
