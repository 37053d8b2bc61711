#include "agent/cuda/activity.h"

#include <cupti_activity.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include "agent/agent.h"
#include "agent/cuda/activity_rows.h"
#include "agent/cuda/held_buffers.h"
#include "agent/cuda/libraries.h"
#include "base/variables.h"

namespace waveprof::cuda {
namespace {

constexpr uint64_t kExitPatienceNs = 1'000'000'000;

// Buffers of one size, up to a limit. They are cleared when they come back, which spares the
// launching thread both the clearing and the page faults.
class BufferPool {
 public:
  BufferPool(size_t buffer_bytes, size_t limit) : buffer_bytes_(buffer_bytes), limit_(limit) {}

  size_t buffer_bytes() const { return buffer_bytes_; }

  size_t lent() {
    const std::lock_guard lock(mutex_);
    return lent_;
  }

  uint8_t* lend() {
    const std::lock_guard lock(mutex_);
    if (lent_ == limit_) return nullptr;
    if (free_.empty()) free_.push_back(static_cast<uint8_t*>(std::calloc(1, buffer_bytes_)));
    uint8_t* buffer = free_.back();
    free_.pop_back();
    if (buffer != nullptr) ++lent_;
    return buffer;
  }

  void take_back(uint8_t* buffer, size_t used_bytes) {
    std::memset(buffer, 0, used_bytes);
    const std::lock_guard lock(mutex_);
    free_.push_back(buffer);
    --lent_;
  }

 private:
  const size_t buffer_bytes_;
  const size_t limit_;
  std::mutex mutex_;
  std::vector<uint8_t*> free_;
  size_t lent_ = 0;
};

struct Tracer {
  // Every launching thread takes a buffer. A few fast ones get the large buffers; a crowd falls
  // back on the small ones; after that CUPTI drops records, and counts them.
  BufferPool large{1 << 20, 16};
  BufferPool small{16 << 10, 2048};
  std::atomic<uint64_t> deliveries{0};
  std::atomic<bool> discards{false};

  std::mutex switch_mutex;
  bool on = false;
  Suspension suspension = Suspension::kNone;
  bool enabled[CUPTI_ACTIVITY_KIND_COUNT] = {};
};

Tracer& tracer() {
  static auto* const instance = new Tracer;
  return *instance;
}

void on_buffer_requested(uint8_t** buffer, size_t* bytes, size_t* max_records) {
  *max_records = 0;
  *bytes = 0;
  for (BufferPool* pool : {&tracer().large, &tracer().small}) {
    *buffer = pool->lend();
    if (*buffer == nullptr) continue;
    *bytes = pool->buffer_bytes();
    note_lent_buffer({*buffer, *bytes});
    return;
  }
}

void count_dropped_records() {
  size_t dropped = 0;
  CUPTI_TRY(cuptiActivityGetNumDroppedRecords, nullptr, 0, &dropped);
  if (dropped > 0) agent::count_loss("cupti_dropped_records", dropped);
}

void on_buffer_completed(CUcontext, uint32_t, uint8_t* buffer, size_t bytes, size_t used_bytes) {
  if (buffer == nullptr) return;
  CUpti_Activity* record = nullptr;
  for (size_t written = note_returned_buffer(buffer); written > 0; --written) {
    CUPTI_TRY(cuptiActivityGetNextRecord, buffer, used_bytes, &record);
  }
  while (CUPTI_TRY(cuptiActivityGetNextRecord, buffer, used_bytes, &record) == CUPTI_SUCCESS) {
    if (!tracer().discards) emit_activity(*record);
  }
  BufferPool& pool = bytes > tracer().small.buffer_bytes() ? tracer().large : tracer().small;
  pool.take_back(buffer, used_bytes);
  ++tracer().deliveries;
}

void switch_kind(CUpti_ActivityKind kind, const char* setting, bool on) {
  on = on && agent::number_setting(setting, 1) != 0;
  if (std::exchange(tracer().enabled[kind], on) == on) return;
  if (on) {
    CUPTI_CALL(cuptiActivityEnable, kind);
  } else {
    CUPTI_CALL(cuptiActivityDisable, kind);
  }
}

void apply_switches() {
  const bool on = tracer().on && tracer().suspension != Suspension::kAll;
  switch_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, variable::kKernels,
              on && tracer().suspension == Suspension::kNone);
  switch_kind(CUPTI_ACTIVITY_KIND_MEMCPY, variable::kCopies, on);
  switch_kind(CUPTI_ACTIVITY_KIND_MEMCPY2, variable::kCopies, on);
  switch_kind(CUPTI_ACTIVITY_KIND_MEMSET, variable::kCopies, on);
  switch_kind(CUPTI_ACTIVITY_KIND_MEMORY2, variable::kAllocations, on);
}

}  // namespace

void start_activity() {
  uint8_t cleared = 1;
  size_t size = sizeof cleared;
  CUPTI_CALL(cuptiActivitySetAttribute, CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size,
             &cleared);
  CUPTI_CALL(cuptiActivityRegisterTimestampCallback, agent::nanoseconds);
  CUPTI_CALL(cuptiActivityRegisterCallbacks, on_buffer_requested, on_buffer_completed);
  CUPTI_CALL(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_DEVICE);
}

void describe_devices() {
  CUPTI_TRY(cuptiActivityEnableAndDump, CUPTI_ACTIVITY_KIND_DEVICE);
}

void forget_activity() {
  const std::lock_guard lock(tracer().switch_mutex);
  tracer().on = false;
  std::ranges::fill(tracer().enabled, false);
}

void set_tracing(bool on) {
  const std::lock_guard lock(tracer().switch_mutex);
  tracer().on = on;
  apply_switches();
}

void discard_activity(bool discards) {
  tracer().discards = discards;
}

void suspend_tracing(Suspension suspension) {
  const std::lock_guard lock(tracer().switch_mutex);
  tracer().suspension = suspension;
  apply_switches();
}

void flush_activity() {
  CUPTI_TRY(cuptiActivityFlushAll, 0);
  count_dropped_records();
  if (!tracer().discards) look_into_held_buffers();
}

bool has_unwritten_activity() {
  return tracer().large.lent() + tracer().small.lent() > 0;
}

// Synchronising instead would hang on a kernel that only the end of the process stops.
void finish_activity() {
  const uint64_t deadline = agent::nanoseconds() + kExitPatienceNs;
  flush_activity();
  while (has_unwritten_activity() && agent::nanoseconds() < deadline) {
    usleep(1000);
    flush_activity();
  }
  CUPTI_TRY(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

// CUPTI does not say who has the buffers, so this makes a record and sees whether it arrives.
bool still_receives_activity() {
  const uint64_t before = tracer().deliveries;
  if (CUPTI_TRY(cuptiActivityEnableAndDump, CUPTI_ACTIVITY_KIND_DEVICE) != CUPTI_SUCCESS) {
    return true;
  }
  CUPTI_TRY(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  return tracer().deliveries != before;
}

}  // namespace waveprof::cuda
