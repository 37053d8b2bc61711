#include "launch/stacks/awaited.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/text.h"
#include "binary/stacks/lock_owner.h"
#include "launch/host/wait_cause.h"
#include "model/wait_causes.h"

namespace waveprof::launch {
namespace {

using model::Standstill;
using Awaited = Standstill::Awaited;

std::string link_of(uint32_t tid, std::string_view name) {
  std::string target(PATH_MAX, '\0');
  const std::string link = fmt::format("/proc/{}/{}", tid, name);
  target.resize(std::max<ssize_t>(readlink(link.c_str(), target.data(), target.size()), 0));
  return target;
}

std::string file_of(Task task, uint64_t descriptor) {
  return link_of(task.tid, fmt::format("fd/{}", static_cast<int>(descriptor)));
}

Awaited awaited_by_cause(std::string_view cause) {
  using namespace model::wait_cause;
  constexpr std::pair<std::string_view, Awaited> kMeanings[] = {
      {kSleep, Awaited::kTime},         {kLock, Awaited::kFutex},
      {kFile, Awaited::kFile},          {kSocket, Awaited::kSocket},
      {kPipe, Awaited::kPipe},          {kTerminal, Awaited::kInput},
      {kConnection, Awaited::kInput},   {kEvents, Awaited::kDescriptors},
      {kDevice, Awaited::kDescriptors}, {kChild, Awaited::kChild},
      {kSignal, Awaited::kSignal}};
  for (const auto& [word, awaited] : kMeanings) {
    if (word == cause) return awaited;
  }
  return Awaited::kUnknown;
}

bool has_time_limit(const BlockedAt& call) {
  switch (call.number) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
      return true;
    case SYS_poll:
      return static_cast<int>(call.arguments[2]) >= 0;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return static_cast<int>(call.arguments[3]) >= 0;
    case SYS_ppoll:
    case SYS_rt_sigtimedwait:
      return call.arguments[2] != 0;
    case SYS_futex:
      return call.arguments[3] != 0;
    case SYS_select:
    case SYS_pselect6:
      return call.arguments[4] != 0;
    default:
      return false;
  }
}

// A lock in shared memory may be held by any process, and a private one only by its own.
Task owner_of(const binary::OwnedLock& lock, Task waiter, bool is_shared) {
  const Task own = find_thread(waiter.pid, lock.owner_tid);
  if (own.tid != 0 || !is_shared || own_tid_of(waiter) != waiter.tid) return own;
  const uint32_t pid = process_of(lock.owner_tid);
  return pid != 0 ? Task{pid, lock.owner_tid} : Task{};
}

void describe_futex(const BlockedAt& call, std::span<const binary::Gil> gils,
                    binary::ProcessMemory& memory, ThreadLook& look) {
  using Kind = binary::OwnedLock::Kind;
  const binary::FutexWait wait{call.arguments[0], static_cast<uint32_t>(call.arguments[1]),
                               static_cast<uint32_t>(call.arguments[2])};
  Standstill& row = look.row;
  row.address = wait.address;
  for (const binary::Gil& gil : gils) {
    if (!gil.has_futex(wait.address)) continue;
    row.awaited = Awaited::kGil;
    row.address = gil.address;
    look.holder = find_thread(look.task.pid, gil.holder_tid);
    // It may have been given the GIL between our two readings.
    if (look.holder.tid == look.task.tid) look.holder = {};
    return;
  }
  std::optional<binary::OwnedLock> lock = binary::owned_lock(memory, wait);
  if (!lock && !gils.empty()) lock = owned_python_lock(memory, wait.address, call.stack_pointer);
  if (!lock) return;
  row.address = lock->address;
  row.awaited = lock->kind == Kind::kMutex    ? Awaited::kMutex
                : lock->kind == Kind::kThread ? Awaited::kThread
                                              : Awaited::kReadWriteLock;
  look.holder = owner_of(*lock, look.task, (wait.operation & FUTEX_PRIVATE_FLAG) == 0);
  if (look.holder.tid == 0 && lock->kind != Kind::kThread) row.flags |= Standstill::kHolderIsGone;
}

// Each lock has a line like "3: FLOCK ADVISORY WRITE 812 fd:01:77 0 EOF", and its waiters follow
// with the same number and "->". The kernel names processes, for which their main threads stand.
Task holder_of_file_lock(uint32_t waiter) {
  const std::string locks = read_status_file("/proc/locks");
  uint32_t holder = 0;
  for (const std::string_view line : split(locks, "\n")) {
    const std::vector<std::string_view> words = split(line, " ");
    if (words.size() < 6) continue;
    if (words[1] != "->") {
      holder = parse_unsigned(words[4]).value_or(0);
    } else if (parse_unsigned(words[5]) == waiter && holder != waiter) {
      return {holder, holder};
    }
  }
  return {};
}

bool locks_file(const BlockedAt& call) {
  const auto command = static_cast<int>(call.arguments[1]);
  return call.number == SYS_flock ||
         (call.number == SYS_fcntl && (command == F_SETLKW || command == F_OFD_SETLKW));
}

}  // namespace

uint32_t own_tid_of(Task task) {
  const std::string status = task_file(task, "status");
  for (const std::string_view line : split(status, "\n")) {
    if (line.starts_with("NSpid:")) return parse_unsigned(split(line, "\t").back()).value_or(0);
  }
  return status.empty() ? 0 : task.tid;
}

Task find_thread(uint32_t pid, uint32_t own_tid) {
  if (own_tid == 0) return {};
  if (own_tid_of({pid, own_tid}) == own_tid) return {pid, own_tid};
  if (own_tid_of({pid, pid}) == pid) return {};
  for (const Task task : tasks_of(pid)) {
    if (own_tid_of(task) == own_tid) return task;
  }
  return {};
}

void describe_wait(const BlockedAt& call, std::span<const binary::Gil> gils,
                   binary::ProcessMemory& memory, ThreadLook& look) {
  Standstill& row = look.row;
  row.awaited = awaited_by_cause(cause_of_wait(look.task, call, memory));
  if (has_time_limit(call)) row.flags |= Standstill::kHasTimeLimit;
  const bool reads = call.number == SYS_read || call.number == SYS_readv;
  const bool writes = call.number == SYS_write || call.number == SYS_writev;
  if (call.number == SYS_futex) {
    describe_futex(call, gils, memory, look);
  } else if (locks_file(call)) {
    row.awaited = Awaited::kFileLock;
    look.subject = file_of(look.task, call.arguments[0]);
    look.holder = holder_of_file_lock(look.task.pid);
  } else if (reads && call.arguments[0] == STDIN_FILENO) {
    row.awaited = Awaited::kInput;
  } else if (call.number == SYS_openat) {
    look.subject = memory.text_at(call.arguments[1], PATH_MAX);
  } else if (row.awaited == Awaited::kFile && (reads || writes || call.number == SYS_pread64)) {
    look.subject = file_of(look.task, call.arguments[0]);
  }
}

}  // namespace waveprof::launch
