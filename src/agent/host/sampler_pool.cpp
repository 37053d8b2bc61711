#include "agent/host/sampler_pool.h"

#include <sys/mman.h>

#include <algorithm>
#include <span>
#include <utility>

namespace waveprof::agent::host::pool {
namespace {

constexpr size_t kWarmSpares = 16;

struct Slot {
  ThreadSampler* sampler;
  uint32_t tid;  // 0 in a spare
  bool sampling;
};

constinit Mutex pool_mutex;
constinit Slot* slots = nullptr;
constinit size_t slot_count = 0;

std::span<Slot> used_slots() {
  return {slots, slot_count};
}

Slot* slot_of(uint32_t tid) {
  Slot* end = slots + slot_count;
  Slot* slot = std::find_if(slots, end, [&](const Slot& other) { return other.tid == tid; });
  return slot == end ? nullptr : slot;
}

Slot* add_slot() {
  static constinit size_t capacity = 0;
  if (slot_count == capacity) {
    // The old list stays mapped, for a fork on another thread that copies half of this change.
    const size_t wanted = std::max<size_t>(256, 2 * capacity);
    void* larger = mmap(nullptr, wanted * sizeof(Slot), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (larger == MAP_FAILED) return nullptr;
    std::copy_n(slots, slot_count, static_cast<Slot*>(larger));
    slots = static_cast<Slot*>(larger);
    capacity = wanted;
  }
  slots[slot_count] = {ThreadSampler::create()};
  return slots[slot_count].sampler == nullptr ? nullptr : &slots[slot_count++];
}

void make_spare(Slot& slot) {
  slot.sampler->stop();
  // The first spare in the list is the first to be taken.
  if (static_cast<size_t>(&slot - slots) >= kWarmSpares) slot.sampler->release_memory();
  slot = {slot.sampler};
}

}  // namespace

ThreadSampler* start(const SamplingSettings& settings, uint32_t tid, uint32_t ordinal) {
  const CriticalSection section(pool_mutex);
  Slot* slot = slot_of(tid);
  if (slot == nullptr) slot = slot_of(0);
  if (slot == nullptr) slot = add_slot();
  if (slot == nullptr) return nullptr;
  if (!slot->sampling) slot->sampler->start(settings, tid, ordinal);
  *slot = {slot->sampler, tid, true};
  return slot->sampler;
}

ThreadSampler* find(uint32_t tid) {
  const CriticalSection section(pool_mutex);
  const Slot* slot = slot_of(tid);
  return slot == nullptr ? nullptr : slot->sampler;
}

bool is_sampling(uint32_t tid) {
  const CriticalSection section(pool_mutex);
  const Slot* slot = slot_of(tid);
  return slot != nullptr && slot->sampling;
}

void release(uint32_t tid) {
  const CriticalSection section(pool_mutex);
  if (Slot* slot = slot_of(tid)) make_spare(*slot);
}

void release_ended_threads() {
  const CriticalSection section(pool_mutex);
  const pid_t pid = getpid();
  for (Slot& slot : used_slots()) {
    if (slot.tid != 0 && syscall(SYS_tgkill, pid, slot.tid, 0) != 0) make_spare(slot);
  }
}

void stop_all() {
  const CriticalSection section(pool_mutex);
  for (Slot& slot : used_slots()) {
    if (std::exchange(slot.sampling, false)) slot.sampler->stop();
  }
}

void reset_after_fork(const ThreadSampler* kept, uint32_t tid) {
  pool_mutex.reset_after_fork();
  for (Slot& slot : used_slots()) {
    slot.sampler->forget_after_fork();
    slot = {slot.sampler, slot.sampler == kept ? tid : 0};
  }
}

}  // namespace waveprof::agent::host::pool
