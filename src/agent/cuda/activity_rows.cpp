// Each release of CUPTI has a longer version of these records, which begins with the older one.
// Reading the versions of CUDA 12.0 therefore works for every 12 and 13.
#include "agent/cuda/activity_rows.h"

#include <cupti_version.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "agent/agent.h"
#include "agent/cuda/correlation.h"
#include "agent/cuda/entities.h"
#include "agent/cuda/graph_nodes.h"
#include "agent/cuda/libraries.h"
#include "agent/cuda/migration.h"

namespace waveprof::cuda {
namespace {

using model::CopyKind;
using model::MemoryKind;

MemoryKind memory_kind(uint32_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE:
      return MemoryKind::kPageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED:
      return MemoryKind::kPinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC:
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY:
      return MemoryKind::kDevice;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC:
      return MemoryKind::kManaged;
    default:
      return MemoryKind::kUnknown;
  }
}

CopyKind copy_kind(uint32_t kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return CopyKind::kHostToDevice;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return CopyKind::kDeviceToHost;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA:
      return CopyKind::kDeviceToDevice;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return CopyKind::kHostToHost;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return CopyKind::kPeerToPeer;
    default:
      return CopyKind::kUnknown;
  }
}

// Starts a kernel's or a copy's row with what all work on a stream has.
template <class Row, class Record>
Row work_row(const Record& record) {
  return {.start = record.start,
          .end = record.end,
          .correlation = wide_correlation(record.correlationId),
          .queue = record.streamId,
          .graph = record.graphId,
          .graph_node = original_node(record.graphNodeId),
          .device = device_id(record.deviceId),
          .stream = stream_id(record.streamId)};
}

// Work has no times when it was still queued or running at the last flush.
template <class Row>
void emit_work(const Row& row) {
  if (row.start == 0 || row.end < row.start) {
    agent::count_loss("gpu_work_unfinished");
  } else {
    agent::emit(row);
  }
}

void emit_kernel(const CUpti_ActivityKernel9& record) {
  auto row = work_row<model::Kernel>(record);
  row.dispatch = claim_dispatch(record.correlationId);
  row.workgroup = {static_cast<uint32_t>(record.blockX), static_cast<uint32_t>(record.blockY),
                   static_cast<uint32_t>(record.blockZ)};
  row.grid_x = static_cast<uint64_t>(record.gridX) * row.workgroup.x;
  row.grid_y = static_cast<uint64_t>(record.gridY) * row.workgroup.y;
  row.grid_z = static_cast<uint64_t>(record.gridZ) * row.workgroup.z;
  row.shared_bytes = record.staticSharedMemory + record.dynamicSharedMemory;
  row.symbol = symbol_id(record.name != nullptr ? record.name : "(unnamed kernel)",
                         record.registersPerThread, record.staticSharedMemory);
  row.private_bytes = std::max(+record.localMemoryPerThread, local_bytes_of(row.symbol));
  emit_work(row);
}

template <class Record>
model::Copy copy_row(const Record& record) {
  auto row = work_row<model::Copy>(record);
  row.bytes = record.bytes;
  row.kind = copy_kind(record.copyKind);
  row.source_memory = memory_kind(record.srcKind);
  row.destination_memory = memory_kind(record.dstKind);
  const bool within_device = row.kind == CopyKind::kDeviceToDevice;
  if (within_device || row.kind == CopyKind::kDeviceToHost) row.source = row.device;
  if (within_device || row.kind == CopyKind::kHostToDevice) row.destination = row.device;
  return row;
}

// From CUDA 12.8 on, the record ends with the number of copies that it stands for.
uint64_t copies_in(const CUpti_ActivityMemcpy5& record) {
  constexpr uint32_t kFirstWithBatches = 26;
  uint64_t count = 1;
  if (cupti_version() >= kFirstWithBatches) std::memcpy(&count, &record + 1, sizeof count);
  return std::clamp<uint64_t>(count, 1, std::max<uint64_t>(record.bytes, 1));
}

// The copies of a batch get equal shares of its time and bytes.
void emit_copies(const CUpti_ActivityMemcpy5& record) {
  const model::Copy all = copy_row(record);
  const uint64_t count = copies_in(record);
  if (count == 1 || all.start == 0 || all.end < all.start) return emit_work(all);
  agent::count_loss("copies_with_an_equal_share_of_their_batch", count);
  const auto part = [count](uint64_t whole, uint64_t parts) {
    return whole / count * parts + whole % count * parts / count;
  };
  for (uint64_t i = 0; i < count; ++i) {
    model::Copy row = all;
    row.start = all.start + part(all.end - all.start, i);
    row.end = all.start + part(all.end - all.start, i + 1);
    row.bytes = part(all.bytes, i + 1) - part(all.bytes, i);
    agent::emit(row);
  }
}

void emit_peer_copy(const CUpti_ActivityMemcpyPtoP4& record) {
  model::Copy row = copy_row(record);
  row.source = device_id(record.srcDeviceId);
  row.destination = device_id(record.dstDeviceId);
  emit_work(row);
}

void emit_memset(const CUpti_ActivityMemset4& record) {
  auto row = work_row<model::Copy>(record);
  row.bytes = record.bytes;
  row.kind = CopyKind::kMemset;
  row.destination_memory = memory_kind(record.memoryKind);
  row.destination = row.device;
  emit_work(row);
}

void emit_allocation(const CUpti_ActivityMemory3& record) {
  using Operation = model::Allocation::Operation;
  const bool frees = record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
  model::Allocation row{.start = record.timestamp,
                        .end = record.timestamp,
                        .correlation = wide_correlation(record.correlationId),
                        .address = record.address,
                        .bytes = record.bytes,
                        .operation = frees ? Operation::kFree : Operation::kAllocate,
                        .memory = memory_kind(record.memoryKind)};
  const bool on_host = row.memory == MemoryKind::kPinned || row.memory == MemoryKind::kPageable;
  if (!on_host) row.device = device_id(record.deviceId);
  if (record.isAsync != 0) row.stream = stream_id(record.streamId);
  agent::emit(row);
}

void define_device(const CUpti_ActivityDevice4& record) {
  if (record.isCudaVisible == 0) return;
  const uint32_t capability = record.computeCapabilityMajor * 10 + record.computeCapabilityMinor;
  agent::define(model::Device{.index = record.id,
                              .vendor = model::Vendor::kNvidia,
                              .name = agent::intern(record.name != nullptr ? record.name : ""),
                              .architecture = agent::intern("sm_" + std::to_string(capability)),
                              .uuid = agent::intern(uuid_text(record.uuid)),
                              .compute_units = record.numMultiprocessors,
                              .wave_size = record.numThreadsPerWarp,
                              .max_waves_per_unit = record.maxWarpsPerMultiprocessor,
                              .max_groups_per_unit = record.maxBlocksPerMultiprocessor,
                              .registers_per_unit = record.maxRegistersPerMultiprocessor,
                              .shared_bytes_per_unit = record.maxSharedMemoryPerMultiprocessor,
                              .clock_mhz = record.coreClockRate / 1000,
                              .memory_bytes = record.globalMemorySize});
}

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

}  // namespace

void emit_activity(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return emit_kernel(as<CUpti_ActivityKernel9>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return emit_copies(as<CUpti_ActivityMemcpy5>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return emit_peer_copy(as<CUpti_ActivityMemcpyPtoP4>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return emit_memset(as<CUpti_ActivityMemset4>(record));
    case CUPTI_ACTIVITY_KIND_MEMORY2:
      return emit_allocation(as<CUpti_ActivityMemory3>(record));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return emit_migration(as<CUpti_ActivityUnifiedMemoryCounter2>(record));
    case CUPTI_ACTIVITY_KIND_DEVICE:
      return define_device(as<CUpti_ActivityDevice4>(record));
    default:
      return;
  }
}

}  // namespace waveprof::cuda
