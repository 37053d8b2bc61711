#include "binary/stacks/lock_owner.h"

#include <linux/futex.h>
#include <pthread.h>

namespace waveprof::binary {
namespace {

using Kind = OwnedLock::Kind;

// In glibc's `struct pthread`, which begins with its own address.
constexpr uint64_t kTidInPthread = 0x2d0;
constexpr uint32_t kLockPi2 = 13;  // FUTEX_LOCK_PI2, which older headers lack

bool may_be_tid(int64_t number) {
  constexpr int64_t kPidMaxLimit = 1 << 22;
  return number > 0 && number < kPidMaxLimit;
}

// Robust mutexes, and those that pass on priorities, keep their owner in the futex itself.
std::optional<OwnedLock> as_mutex(ProcessMemory& memory, const FutexWait& wait) {
  constexpr int kKnownKinds = 0x3ff;
  constexpr int kRobustOrInheriting = 0x30;
  constexpr uint32_t kContended = 2;
  const auto mutex = memory.at<pthread_mutex_t>(wait.address).__data;
  if (wait.address % alignof(pthread_mutex_t) != 0 || (mutex.__kind & ~kKnownKinds) != 0 ||
      mutex.__nusers == 0 || !may_be_tid(mutex.__owner)) {
    return std::nullopt;
  }
  const bool is_held = (mutex.__kind & kRobustOrInheriting) != 0
                           ? (mutex.__lock & FUTEX_TID_MASK) == mutex.__owner
                           : wait.value == kContended && mutex.__list.__next == nullptr;
  if (!is_held) return std::nullopt;
  return OwnedLock{Kind::kMutex, wait.address, static_cast<uint32_t>(mutex.__owner)};
}

// Readers wait on one of its words and writers on the next. Only a writer leaves its id.
std::optional<OwnedLock> as_read_write_lock(ProcessMemory& memory, const FutexWait& wait) {
  constexpr uint32_t kHeldByWriter = 3;
  constexpr uint32_t kHeldAndAwaited = 3;
  const uint64_t address = wait.address / 8 * 8 - 8;
  const auto lock = memory.at<pthread_rwlock_t>(address).__data;
  if (wait.value != kHeldAndAwaited || (lock.__readers & kHeldByWriter) != kHeldByWriter ||
      lock.__pad3 != 0 || lock.__pad4 != 0 || !may_be_tid(lock.__cur_writer)) {
    return std::nullopt;
  }
  return OwnedLock{Kind::kReadWriteLock, address, static_cast<uint32_t>(lock.__cur_writer)};
}

// The kernel clears a thread's id, and wakes those who wait on it, when the thread ends.
std::optional<OwnedLock> as_join(ProcessMemory& memory, const FutexWait& wait) {
  const uint64_t pthread = wait.address - kTidInPthread;
  if (!may_be_tid(wait.value) || memory.at(pthread) != pthread) return std::nullopt;
  return OwnedLock{Kind::kThread, pthread, wait.value};
}

}  // namespace

std::optional<OwnedLock> owned_lock(ProcessMemory& memory, const FutexWait& wait) {
  const uint32_t command = wait.operation & FUTEX_CMD_MASK;
  if (command == FUTEX_LOCK_PI || command == kLockPi2) return as_mutex(memory, wait);
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return std::nullopt;
  for (const auto recognise : {as_join, as_mutex, as_read_write_lock}) {
    if (const std::optional<OwnedLock> lock = recognise(memory, wait)) return lock;
  }
  return std::nullopt;
}

std::optional<OwnedLock> owned_python_lock(ProcessMemory& memory, uint64_t semaphore,
                                           uint64_t stack_pointer) {
  constexpr uint64_t kSearchedBytes = 512;
  struct RLock {
    uint64_t header[2];
    uint64_t semaphore;
    uint64_t owner;  // a pthread_t
    uint64_t depth;
  };
  for (uint64_t slot = stack_pointer; slot < stack_pointer + kSearchedBytes; slot += sizeof slot) {
    const uint64_t address = memory.at(slot);
    const auto lock = memory.at<RLock>(address);
    if (lock.semaphore == semaphore && lock.depth != 0 && lock.owner != 0 &&
        memory.at(lock.owner) == lock.owner) {
      return OwnedLock{Kind::kMutex, address, tid_of_pthread(memory, lock.owner)};
    }
  }
  return std::nullopt;
}

uint32_t tid_of_pthread(ProcessMemory& memory, uint64_t pthread) {
  return memory.at<uint32_t>(pthread + kTidInPthread);
}

}  // namespace waveprof::binary
