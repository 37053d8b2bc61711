#include "agent/gpu/driver_blocks.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <unordered_map>

#include "agent/gpu/native_callers.h"
#include "agent/operators/operators.h"
#include "agent/stream.h"

namespace waveprof::agent {
namespace {

using model::MemoryEvent;
using Action = MemoryEvent::Action;

struct Holdings {
  std::mutex mutex;
  std::unordered_map<uint64_t, DriverBlock> blocks;
  std::map<uint64_t, uint64_t> mapped;  // blocks, by where they are mapped
  std::map<model::DeviceId, uint64_t> bytes;
};

Holdings& holdings() {
  static auto* const instance = new Holdings;
  return *instance;
}

// A pool answers within a microsecond, and unwinding takes tens. So beyond an allowance for
// start-up, it gets a hundredth of the time.
std::span<const uint64_t> affordable_callers(std::span<uint64_t> room, bool is_needed) {
  constexpr uint64_t kTimeForOneSpent = 100;
  constexpr uint64_t kAllowanceNs = 50'000'000 * kTimeForOneSpent;
  static std::atomic<uint64_t> paid_off_at = 0;
  const uint64_t start = nanoseconds();
  if (!is_needed && paid_off_at > start + kAllowanceNs) return {};
  const std::span<const uint64_t> frames = find_native_callers(room);
  paid_off_at = std::max(paid_off_at.load(), start) + (nanoseconds() - start) * kTimeForOneSpent;
  return frames;
}

// A Python program is placed by its own lines.
void emit_with_callers(MemoryEvent event) {
  thread_local Stream stream;
  const auto write = [](capture::RecordType type, const void* bytes, size_t count) {
    void* payload = stream.reserve(count);
    if (payload == nullptr) return;
    std::memcpy(payload, bytes, count);
    stream.commit(type, count, 0);
  };
  if (!add_python_site(event)) {
    std::array<uint64_t, 48> room;
    const auto frames = affordable_callers(room, event.action == Action::kDriverFail);
    if (!frames.empty()) {
      write(capture::RecordType::kMemoryCallers, frames.data(), frames.size_bytes());
    }
  }
  write(capture::RecordType{index_of(MemoryEvent::kTable)}, &event, sizeof event);
}

// The mutex must be held.
void drop_reference(Holdings& held, uint64_t address) {
  const auto found = held.blocks.find(address);
  if (found == held.blocks.end() || --found->second.references > 0) return;
  const DriverBlock block = found->second;
  held.blocks.erase(found);
  const uint64_t left = held.bytes[block.device] -= block.bytes;
  if (!block.is_recorded) return;
  emit(MemoryEvent{.time = ticks(),
                   .address = address,
                   .bytes = block.bytes,
                   .used_bytes = left,
                   .action = Action::kDriverFree,
                   .device = block.device},
       Clock::kTicks);
}

}  // namespace

void free_block(uint64_t address) {
  const std::lock_guard lock(holdings().mutex);
  drop_reference(holdings(), address);
}

void add_block(uint64_t address, const DriverBlock& block) {
  Holdings& held = holdings();
  std::unique_lock lock(held.mutex);
  drop_reference(held, address);  // if it was freed unseen
  held.blocks[address] = block;
  const MemoryEvent event{.time = ticks(),
                          .address = address,
                          .bytes = block.bytes,
                          .used_bytes = held.bytes[block.device] += block.bytes,
                          .action = Action::kDriverAllocate,
                          .device = block.device};
  lock.unlock();
  if (block.is_recorded) emit_with_callers(event);
}

void record_failed_block(const DriverBlock& wanted, std::optional<uint64_t> free_bytes) {
  MemoryEvent event{.time = ticks(),
                    .address = free_bytes ? 1 + *free_bytes : 0,
                    .bytes = wanted.bytes,
                    .action = Action::kDriverFail,
                    .device = wanted.device};
  {
    const std::lock_guard lock(holdings().mutex);
    event.used_bytes = holdings().bytes[wanted.device];
  }
  emit_with_callers(event);
}

void map_block(uint64_t address, uint64_t mapped_at) {
  Holdings& held = holdings();
  const std::lock_guard lock(held.mutex);
  const auto found = held.blocks.find(address);
  if (found != held.blocks.end() && held.mapped.emplace(mapped_at, address).second) {
    ++found->second.references;
  }
}

void unmap_blocks(uint64_t start, uint64_t bytes) {
  Holdings& held = holdings();
  const std::lock_guard lock(held.mutex);
  auto each = held.mapped.lower_bound(start);
  while (each != held.mapped.end() && each->first - start < bytes) {
    drop_reference(held, each->second);
    each = held.mapped.erase(each);
  }
}

void free_blocks_of(const void* owner) {
  Holdings& held = holdings();
  const std::lock_guard lock(held.mutex);
  for (auto each = held.blocks.begin(); each != held.blocks.end();) {
    const auto& [address, block] = *each++;
    if (block.owner == owner) drop_reference(held, address);
  }
}

void forget_blocks() {
  Holdings& held = holdings();
  const std::lock_guard lock(held.mutex);
  held.blocks.clear();
  held.mapped.clear();
  held.bytes.clear();
}

}  // namespace waveprof::agent
