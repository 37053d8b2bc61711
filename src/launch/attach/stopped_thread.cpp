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
#include "launch/attach/process_image.h"
#include "launch/host/interrupted_call.h"
#include "launch/host/tasks.h"
#include "launch/target.h"

namespace waveprof::launch {
namespace {

// The kernel's own results for a call that it will restart.
constexpr int64_t kRestartFirst = -512;
constexpr int64_t kRestartLast = -516;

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
  if (ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) != 0) {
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
  restart_failed_call(registers);
  return true;
}

StoppedThread::~StoppedThread() {
  if (has_ended_) return;
  ptrace(PTRACE_SETREGS, tid_, nullptr, &registers);
  ptrace(PTRACE_DETACH, tid_, nullptr, nullptr);
}

bool StoppedThread::is_waiting() const {
  const auto result = static_cast<int64_t>(registers.rax);
  return static_cast<int64_t>(registers.orig_rax) >= 0 && result <= kRestartFirst &&
         result >= kRestartLast;
}

uint64_t StoppedThread::blocked_signals() const {
  uint64_t mask = 0;
  ptrace(PTRACE_GETSIGMASK, tid_, sizeof mask, &mask);
  return mask;
}

user_regs_struct StoppedThread::run_until_fault() {
  for (long signal = 0;;) {
    ptrace(PTRACE_CONT, tid_, nullptr, signal);
    const int status = next_stop(tid_);
    has_ended_ = status < 0;
    if (has_ended_) fail("the process ended while waveprof was working in it");
    signal = is_signal_delivery(status) ? WSTOPSIG(status) : 0;
    if (signal != SIGSEGV) continue;
    user_regs_struct result{};
    ptrace(PTRACE_GETREGS, tid_, nullptr, &result);
    return result;
  }
}

// The function returns to address 0. The fault stops the thread, and is never delivered.
uint64_t StoppedThread::call(uint64_t function, const std::vector<uint64_t>& arguments,
                             uint64_t stack) {
  constexpr uint64_t kDirectionFlag = 1 << 10;
  std::vector<char> vectors(64 << 10);
  iovec state{vectors.data(), vectors.size()};
  const long kind =
      ptrace(PTRACE_GETREGSET, tid_, long{NT_X86_XSTATE}, &state) == 0 ? NT_X86_XSTATE : NT_PRFPREG;
  ptrace(PTRACE_GETREGSET, tid_, kind, &state);
  // The program's handlers must wait, or they would run in place of its interrupted system call.
  uint64_t mask = blocked_signals();
  uint64_t meanwhile = ~bit_of(SIGSEGV);
  ptrace(PTRACE_SETSIGMASK, tid_, sizeof mask, &meanwhile);

  user_regs_struct entry = registers;
  const std::array places{&entry.rdi, &entry.rsi, &entry.rdx, &entry.rcx, &entry.r8, &entry.r9};
  for (size_t index = 0; index < arguments.size(); ++index) *places.at(index) = arguments[index];
  entry.rip = function;
  entry.rsp = stack / 16 * 16 - 8;
  entry.rax = 0;
  entry.orig_rax = -1;
  entry.eflags &= ~kDirectionFlag;
  ptrace(PTRACE_POKEDATA, tid_, entry.rsp, nullptr);
  ptrace(PTRACE_SETREGS, tid_, nullptr, &entry);
  const user_regs_struct result = run_until_fault();

  ptrace(PTRACE_SETREGS, tid_, nullptr, &registers);
  ptrace(PTRACE_SETREGSET, tid_, kind, &state);
  ptrace(PTRACE_SETSIGMASK, tid_, sizeof mask, &mask);
  if (result.rip != 0) fail("a call in the process faulted at {:#x}", result.rip);
  return result.rax;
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
