// Who holds the lock that a thread waits for. The kernel knows only a futex's address, so the words
// around it are held against glibc's layouts. Thread ids are those that the process itself sees.
#pragma once

#include <cstdint>
#include <optional>

#include "binary/stacks/process_memory.h"

namespace waveprof::binary {

// The arguments of the futex system call in which a thread is blocked.
struct FutexWait {
  uint64_t address;
  uint32_t operation;
  uint32_t value;
};

struct OwnedLock {
  enum class Kind { kMutex, kReadWriteLock, kThread };  // the last is pthread_join's

  Kind kind;
  uint64_t address;
  uint32_t owner_tid;  // it may have ended since, or belong to the process that forked this one
};

// Nothing for a condition, a semaphore, and any lock that keeps no owner.
std::optional<OwnedLock> owned_lock(ProcessMemory& memory, const FutexWait& wait);

// Python's RLock up to 3.13, for which a thread waits on a semaphore. The lock is looked for on
// that thread's stack.
std::optional<OwnedLock> owned_python_lock(ProcessMemory& memory, uint64_t semaphore,
                                           uint64_t stack_pointer);

uint32_t tid_of_pthread(ProcessMemory& memory, uint64_t pthread);

}  // namespace waveprof::binary
