#include "agent/cuda/held_buffers.h"

#include <cupti_activity.h>

#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/agent.h"
#include "agent/cuda/activity_rows.h"
#include "agent/cuda/correlation.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/libraries.h"
#include "binary/stacks/process_memory.h"

namespace waveprof::cuda {
namespace {

using model::Standstill;
using KernelRecord = CUpti_ActivityKernel9;

// An ordinary buffer comes back at the first or second flush.
constexpr uint64_t kLongHeldNs = 300'000'000;
constexpr uint64_t kStalledNs = 400'000'000;
constexpr size_t kRecordAlignment = 8;

struct Buffer {
  std::span<const uint8_t> bytes;
  model::Time lent = 0;
  size_t records_written = 0;
};

// The oldest unfinished kernel of a stream.
struct Front {
  bool is_same_kernel(const Front& other) const {
    return address == other.address && record.correlationId == other.record.correlationId;
  }

  const uint8_t* address;
  KernelRecord record;
  model::Time since;
  std::optional<Standstill> written;
};
using Fronts = std::map<std::pair<uint32_t, uint32_t>, Front>;  // by device and stream

struct Held {
  std::mutex list_mutex;  // a launching thread may need it, so it is held briefly
  std::map<const uint8_t*, Buffer> buffers;
  std::mutex reading_mutex;  // keeps buffers from being used again
  Fronts fronts;
};

Held& held() {
  static auto* const instance = new Held;
  return *instance;
}

// CUPTI sets the highest bit of a record's kind until it has filled in the times.
bool is_unfinished(const KernelRecord& record, CUpti_ActivityKind kind) {
  constexpr uint32_t kUnfinished = 1U << 31;
  uint32_t stored = 0;
  std::memcpy(&stored, &record, sizeof stored);
  return stored == (kUnfinished | kind) && record.end == 0;
}

// The records of copies have their times in the same place.
bool is_unfinished_copy(const KernelRecord& record) {
  return is_unfinished(record, CUPTI_ACTIVITY_KIND_MEMCPY) ||
         is_unfinished(record, CUPTI_ACTIVITY_KIND_MEMCPY2) ||
         is_unfinished(record, CUPTI_ACTIVITY_KIND_MEMSET);
}

// CUPTI may be writing the record just now, so its pointer is not trusted.
std::string name_in(const KernelRecord& record) {
  constexpr size_t kMostBytes = 16 << 10;
  binary::OwnMemory memory;
  std::string name;
  while (name.size() < kMostBytes) {
    const char letter = memory.at<char>(reinterpret_cast<uint64_t>(record.name) + name.size());
    if (letter == '\0') break;
    name += letter;
  }
  return name;
}

// CUPTI fills in a buffer's records in order, so only the first without times is sure to be
// unfinished. It does not lead to that one, which is therefore searched for.
void find_front(std::span<const uint8_t> bytes, model::Time now, Fronts& fronts) {
  for (size_t at = 0; at + sizeof(KernelRecord) <= bytes.size(); at += kRecordAlignment) {
    const auto& record = *reinterpret_cast<const KernelRecord*>(&bytes[at]);
    if (is_unfinished_copy(record)) return;
    if (!is_unfinished(record, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)) continue;
    const Front found{&bytes[at], record, now};
    Front& known = fronts.try_emplace({+record.deviceId, +record.streamId}, found).first->second;
    if (static_cast<int32_t>(known.record.correlationId - record.correlationId) > 0) known = found;
    return;
  }
}

void write_finished_records(Buffer& buffer) {
  auto* bytes = const_cast<uint8_t*>(buffer.bytes.data());
  CUpti_Activity* record = nullptr;
  const auto has_next = [&] {
    return CUPTI_TRY(cuptiActivityGetNextRecord, bytes, buffer.bytes.size(), &record) ==
           CUPTI_SUCCESS;
  };
  for (size_t index = 0; has_next(); ++index) {
    if (index < buffer.records_written) continue;
    emit_activity(*record);
    ++buffer.records_written;
  }
}

// Returns whether it has stalled.
bool write_if_stalled(Front& front, model::Time now) {
  if (front.written || now - front.since < kStalledNs) return front.written.has_value();
  const std::string name = name_in(front.record);
  if (name.empty()) return false;
  front.written = {.start = front.since,
                   .end = now,
                   .correlation = wide_correlation(front.record.correlationId),
                   .cause = Standstill::Cause::kStalled,
                   .awaited = Standstill::Awaited::kGpu,
                   .subject = agent::intern(name),
                   .device = device_id(front.record.deviceId),
                   .stream = stream_id(front.record.streamId)};
  agent::emit(*front.written);
  return true;
}

}  // namespace

void note_lent_buffer(std::span<const uint8_t> buffer) {
  const std::lock_guard lock(held().list_mutex);
  held().buffers[buffer.data()] = {buffer, agent::nanoseconds()};
}

size_t note_returned_buffer(const uint8_t* buffer) {
  const std::lock_guard reading(held().reading_mutex);
  const std::lock_guard lock(held().list_mutex);
  const auto known = held().buffers.extract(buffer);
  return known ? known.mapped().records_written : 0;
}

void look_into_held_buffers() {
  const std::lock_guard reading(held().reading_mutex);
  const model::Time now = agent::nanoseconds();
  std::vector<Buffer*> long_held;
  {
    const std::lock_guard lock(held().list_mutex);
    for (auto& [address, buffer] : held().buffers) {
      if (buffer.lent + kLongHeldNs < now) long_held.push_back(&buffer);
    }
  }
  Fronts fronts;
  for (const Buffer* buffer : long_held) find_front(buffer->bytes, now, fronts);
  for (auto& [stream, before] : held().fronts) {
    const auto front = fronts.find(stream);
    if (front != fronts.end() && front->second.is_same_kernel(before)) {
      front->second = before;
    } else if (before.written) {
      before.written->cause = Standstill::Cause::kMovedOn;
      before.written->end = now;
      agent::emit(*before.written);
    }
  }
  bool has_stalled = false;
  for (auto& [stream, front] : fronts) has_stalled |= write_if_stalled(front, now);
  held().fronts = std::move(fronts);
  if (!has_stalled) return;
  for (Buffer* buffer : long_held) write_finished_records(*buffer);
}

}  // namespace waveprof::cuda
