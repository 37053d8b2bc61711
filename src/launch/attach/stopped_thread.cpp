#include "launch/attach/stopped_thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>

#include "base/error.h"
#include "launch/attach/homing_code.h"
#include "launch/host/interrupted_call.h"
#include "launch/host/tasks.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

constexpr int kSyscallStop = SIGTRAP | 0x80;

// The status of the next stop, or -1 if the thread has ended.
int next_stop(uint32_t tid) {
  int status = 0;
  while (waitpid(tid, &status, __WALL) < 0) {
    if (errno != EINTR) return -1;
  }
  return WIFSTOPPED(status) ? status : -1;
}

uint64_t bit_of(int signal) {
  return uint64_t{1} << (signal - 1);
}

bool is_signal_delivery(int status) {
  return status >> 16 == 0;
}

}  // namespace

std::unique_ptr<StoppedThread> StoppedThread::stop(uint32_t pid, uint32_t tid) {
  if (ptrace(PTRACE_SEIZE, tid, nullptr, PTRACE_O_TRACESYSGOOD) != 0) {
    const int error = errno;
    if (error == ESRCH || !is_running(tid)) return nullptr;
    errno = error;
    fail_to_trace(pid);
  }
  std::unique_ptr<StoppedThread> thread(new StoppedThread(tid));
  thread->has_ended_ = !thread->wait_until_stopped();
  return thread->has_ended_ ? nullptr : std::move(thread);
}

bool StoppedThread::wait_until_stopped() {
  ptrace(PTRACE_INTERRUPT, tid_, nullptr, nullptr);
  for (int status = 0; is_signal_delivery(status = next_stop(tid_));) {
    const long signal = WSTOPSIG(status);
    took_signal_ = true;
    ptrace(PTRACE_INTERRUPT, tid_, nullptr, nullptr);
    ptrace(PTRACE_CONT, tid_, nullptr, signal);
  }
  if (ptrace(PTRACE_GETREGS, tid_, nullptr, &registers) != 0) return false;
  if (restart_failed_call(registers)) store_registers();
  return true;
}

StoppedThread::~StoppedThread() {
  if (has_ended_) return;
  store_registers();
  ptrace(PTRACE_DETACH, tid_, nullptr, nullptr);
}

void StoppedThread::store_registers() const {
  ptrace(PTRACE_SETREGS, tid_, nullptr, &registers);
}

bool StoppedThread::is_waiting() const {
  return will_restart_call(registers);
}

uint64_t StoppedThread::blocked_signals() const {
  uint64_t mask = 0;
  ptrace(PTRACE_GETSIGMASK, tid_, sizeof mask, &mask);
  return mask;
}

int StoppedThread::resume(bool stops_at_calls, long signal) {
  ptrace(stops_at_calls ? PTRACE_SYSCALL : PTRACE_CONT, tid_, nullptr, signal);
  const int status = next_stop(tid_);
  has_ended_ = status < 0;
  if (has_ended_) fail("the process ended while waveprof was working in it");
  return status;
}

// Returns the registers just after the system call that ends at that address, or at a fault.
user_regs_struct StoppedThread::run(const user_regs_struct& entry, uint64_t after_last_call) {
  // The program's handlers must wait, or they would run in place of its interrupted system call.
  // In this order, the thread has its way home whenever it has the wrong mask.
  uint64_t mask = blocked_signals();
  uint64_t meanwhile = ~bit_of(SIGSEGV);
  ptrace(PTRACE_SETREGS, tid_, nullptr, &entry);
  ptrace(PTRACE_SETSIGMASK, tid_, sizeof mask, &meanwhile);
  user_regs_struct now{};
  for (long signal = 0; signal != SIGSEGV;) {
    const int status = resume(true, signal);
    const bool is_at_call = WSTOPSIG(status) == kSyscallStop;
    signal = is_signal_delivery(status) && !is_at_call ? WSTOPSIG(status) : 0;
    ptrace(PTRACE_GETREGS, tid_, nullptr, &now);
    if (!is_at_call || now.rip != after_last_call) continue;
    // Only from this kind of stop does the kernel restart the thread's own call.
    ptrace(PTRACE_INTERRUPT, tid_, nullptr, nullptr);
    resume(false, 0);
    ptrace(PTRACE_GETREGS, tid_, nullptr, &now);
    break;
  }
  ptrace(PTRACE_SETSIGMASK, tid_, sizeof mask, &mask);
  return now;
}

uint64_t StoppedThread::system_call(const ProcessMemory& memory, uint64_t spare_code,
                                    uint64_t number, const std::vector<uint64_t>& arguments) {
  user_regs_struct entry = registers;
  const std::array places{&entry.rdi, &entry.rsi, &entry.rdx, &entry.r10, &entry.r8, &entry.r9};
  for (size_t index = 0; index < arguments.size(); ++index) *places.at(index) = arguments[index];
  entry.rip = spare_code + kCodeAfterFunction.size();
  entry.rax = number;
  entry.orig_rax = -1;
  memory.write(entry.rip, code_for_system_call({registers, blocked_signals()}, entry.rip));
  const user_regs_struct result = run(entry, entry.rip + kSyscallBytes);
  store_registers();
  return result.rax;
}

uint64_t StoppedThread::call(const ProcessMemory& memory, uint64_t spare_code, uint64_t function,
                             const std::vector<uint64_t>& arguments, uint64_t stack) {
  constexpr uint64_t kDirectionFlag = 1 << 10;
  std::vector<char> vectors(64 << 10);
  iovec state{vectors.data(), vectors.size()};
  const long kind =
      ptrace(PTRACE_GETREGSET, tid_, long{NT_X86_XSTATE}, &state) == 0 ? NT_X86_XSTATE : NT_PRFPREG;
  ptrace(PTRACE_GETREGSET, tid_, kind, &state);
  const SignalFrame frame = make_signal_frame({registers, blocked_signals()},
                                              {vectors.data(), state.iov_len}, stack, spare_code);
  memory.write(frame.address, frame.bytes);
  memory.write(spare_code, kCodeAfterFunction);

  user_regs_struct entry = registers;
  const std::array places{&entry.rdi, &entry.rsi, &entry.rdx, &entry.rcx, &entry.r8, &entry.r9};
  for (size_t index = 0; index < arguments.size(); ++index) *places.at(index) = arguments[index];
  entry.rip = function;
  entry.rsp = frame.address;
  entry.rax = 0;
  entry.orig_rax = -1;
  entry.eflags &= ~kDirectionFlag;
  const user_regs_struct result = run(entry, spare_code + kResultShownAt);

  ptrace(PTRACE_SETREGSET, tid_, kind, &state);
  store_registers();
  if (result.rip != spare_code + kResultShownAt) {
    fail("a call in the process faulted at {:#x}", result.rip);
  }
  return result.rdi;
}

std::vector<std::unique_ptr<StoppedThread>> stop_all_threads(uint32_t pid) {
  std::vector<std::unique_ptr<StoppedThread>> stopped;
  std::set<uint32_t> seen;
  // Threads that still run can start more.
  for (bool found = true; found;) {
    found = false;
    for (const Task task : tasks_of(pid)) {
      if (!seen.insert(task.tid).second) continue;
      found = true;
      if (auto thread = StoppedThread::stop(pid, task.tid)) stopped.push_back(std::move(thread));
    }
  }
  return stopped;
}

}  // namespace waveprof::launch
