#include "agent/cuda/migration.h"

#include <atomic>

#include "agent/agent.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/libraries.h"
#include "agent/visiting.h"
#include "base/variables.h"
#include "model/shared_names.h"

namespace waveprof::cuda {
namespace {

std::atomic<uint64_t> allocations = 0;
std::atomic<bool> has_seen_any = false;

void ask_for_records() {
  const auto counter = [](CUpti_ActivityUnifiedMemoryCounterKind kind) {
    return CUpti_ActivityUnifiedMemoryCounterConfig{
        CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1};
  };
  CUpti_ActivityUnifiedMemoryCounterConfig counters[] = {
      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD),
      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH),
      counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD)};
  if (CUPTI_TRY(cuptiActivityConfigureUnifiedMemoryCounter, counters, std::size(counters)) ==
      CUPTI_SUCCESS) {
    CUPTI_TRY(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  }
}

}  // namespace

void on_managed_allocation() {
  if (agent::is_visiting()) return;
  if (agent::number_setting(variable::kCopies, 1) != 0 && allocations++ == 0) ask_for_records();
}

void emit_migration(const CUpti_ActivityUnifiedMemoryCounter2& record) {
  using model::CopyKind;
  has_seen_any = true;
  if (!agent::collecting() || record.start == 0 || record.end < record.start) return;
  model::Copy row{.start = record.start,
                  .end = record.end,
                  .bytes = record.value,
                  .kind = CopyKind::kPeerToPeer,
                  .source_memory = model::MemoryKind::kManaged,
                  .destination_memory = model::MemoryKind::kManaged};
  if (record.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD) {
    row.kind = CopyKind::kHostToDevice;
  } else {
    row.device = row.source = device_id(record.srcId);
  }
  if (record.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH) {
    row.kind = CopyKind::kDeviceToHost;
  } else {
    row.device = row.destination = device_id(record.dstId);
  }
  agent::emit(row);
}

// Some systems accept the request and give nothing.
void count_unseen_migration() {
  if (allocations > 0 && !has_seen_any) agent::count_loss(model::kUnseenMigration, allocations);
}

}  // namespace waveprof::cuda
