#include "agent/rocm/memory.h"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "agent/gpu/driver_blocks.h"
#include "agent/rocm/calls.h"
#include "agent/rocm/contexts.h"
#include "agent/rocm/hip_library.h"
#include "agent/rocm/inventory.h"
#include "base/variables.h"
#include "model/shared_names.h"

namespace waveprof::rocm {
namespace {

using Operation = model::Allocation::Operation;

constinit bool records_allocations = false;
constinit bool misses_migrations = false;

enum class HipRequest : uint8_t { kNone, kOpen, kServed };
__thread HipRequest hip_request = HipRequest::kNone;

model::MemoryKind kind_of_memory(int32_t operation, sdk::Handle owner) {
  if (operation == sdk::kAllocateVirtual || operation == sdk::kFreeVirtual) {
    return model::MemoryKind::kVirtual;
  }
  if (!is_set(device_of(owner))) return model::MemoryKind::kUnknown;  // a free names no agent
  return is_gpu(owner) ? model::MemoryKind::kDevice : model::MemoryKind::kPinned;
}

// The SDK gives no status: a request that failed has no address.
void follow_request(const sdk::AllocationData& allocation) {
  const agent::DriverBlock block{allocation.allocation_size, device_of(allocation.agent_id)};
  if (allocation.address != 0 && hip_request == HipRequest::kOpen) {
    hip_request = HipRequest::kServed;
  }
  if (!is_gpu(allocation.agent_id)) return;
  if (allocation.address != 0) {
    agent::add_block(allocation.address, block);
  } else if (hip_request == HipRequest::kNone) {
    agent::record_failed_block(block, std::nullopt);
  }
}

// What is allocated before a region of interest is still held in it, so this runs during a pause
// too. Memory is given back at the entry, since by the exit another thread may have it.
void on_allocation(sdk::CallbackRecord record, uint64_t* stream, void* /*data*/) {
  const auto& allocation = *static_cast<const sdk::AllocationData*>(record.payload);
  const bool frees = record.operation == sdk::kFree || record.operation == sdk::kFreeVirtual;
  if (record.phase != sdk::Phase::kExit) {
    if (frees) agent::free_block(allocation.address);
    *stream = agent::collecting() ? model::index_of(note_issue(record).stream) : 0;
    return;
  }
  if (!frees) follow_request(allocation);
  if (!agent::collecting()) return;
  agent::emit(model::Allocation{
      .start = allocation.start_timestamp,
      .end = allocation.end_timestamp,
      .correlation = record.correlation_id.internal,
      .address = allocation.address,
      .bytes = allocation.allocation_size,
      .operation = frees ? Operation::kFree : Operation::kAllocate,
      .memory = kind_of_memory(record.operation, allocation.agent_id),
      .device = device_of(allocation.agent_id),
      .stream = static_cast<model::StreamId>(*stream),
      .thread = static_cast<model::ThreadId>(record.thread_id),
  });
}

// Only the buffered form of this service has times and sizes.
void on_scratch(Batch batch) {
  for (const sdk::RecordHeader* header : batch) {
    if (header->category != sdk::Category::kTracing) continue;
    const auto& scratch = *static_cast<const sdk::ScratchRecord*>(header->payload);
    agent::emit(model::Allocation{
        .start = scratch.start_timestamp,
        .end = scratch.end_timestamp,
        .correlation = scratch.correlation_id.internal,
        .bytes = scratch.size >= sizeof scratch ? scratch.allocation_size : 0,
        .queue = scratch.queue_id,
        .operation = scratch.operation == sdk::kAllocateScratch ? Operation::kAllocate
                     : scratch.operation == sdk::kFreeScratch   ? Operation::kFree
                                                                : Operation::kReclaim,
        .memory = model::MemoryKind::kScratch,
        .vendor_flags = scratch.flags,
        .device = device_of(scratch.agent_id),
        .thread = static_cast<model::ThreadId>(scratch.thread_id),
    });
  }
}

void emit_migration(const sdk::MigrationRecord& moved) {
  using model::CopyKind;
  if (moved.error_code != 0) return;
  const bool to_gpu = is_gpu(moved.dst_agent);
  agent::emit(model::Copy{
      .start = moved.start_timestamp,
      .end = moved.end_timestamp,
      .bytes = moved.end_address - moved.start_address,
      .source_address = moved.start_address,
      .destination_address = moved.start_address,
      .kind = !to_gpu                   ? CopyKind::kDeviceToHost
              : is_gpu(moved.src_agent) ? CopyKind::kPeerToPeer
                                        : CopyKind::kHostToDevice,
      .source_memory = model::MemoryKind::kManaged,
      .destination_memory = model::MemoryKind::kManaged,
      .device = device_of(to_gpu ? moved.dst_agent : moved.src_agent),
      .source = device_of(moved.src_agent),
      .destination = device_of(moved.dst_agent),
  });
}

void on_driver_events(Batch batch) {
  for (const sdk::RecordHeader* header : batch) {
    if (header->category != sdk::Category::kTracing) continue;
    if (header->kind == sdk::kMigrationRecords) {
      emit_migration(*static_cast<const sdk::MigrationRecord*>(header->payload));
    } else if (header->kind == sdk::kDroppedDriverEvents) {
      agent::count_loss("dropped_page_migrations",
                        static_cast<const sdk::DroppedEventsRecord*>(header->payload)->count);
    }
  }
}

void trace_records(std::initializer_list<uint32_t> kinds, void (*deliver)(Batch),
                   const char* loss_name, std::string_view action) {
  const sdk::Handle context = create_context(Runs::kWhileCollecting);
  const sdk::Handle buffer = create_buffer(context, 64 << 10, 0, deliver, loss_name);
  for (const uint32_t kind : kinds) {
    const sdk::Status status =
        api.configure_buffer_tracing_service(context, kind, nullptr, 0, buffer);
    if (!check(status, action)) return;
  }
}

// The SDK ends the process if it cannot open the driver and, before it was mended, when a page
// moves that has no preferred place. 1.3.0 is the number of releases both with and without that
// fault.
const char* obstacle_to_migrations() {
  constexpr uint32_t kFirstSafeVersion = 10301;
  if (api.version() < kFirstSafeVersion) return "that needs ROCm 7.14 or later";
  const std::string driver = or_empty(std::getenv(variable::kSystemRoot)) + std::string("/dev/kfd");
  return access(driver.c_str(), R_OK | W_OK) != 0 ? "/dev/kfd cannot be opened" : nullptr;
}

// Pages follow their use only where HSA_XNACK is set. Elsewhere the driver's events would cost a
// thread, also in each forked child, and show nothing but prefetches.
void set_up_migrations() {
  const bool was_asked_for = is_on(variable::kPageMigrations);
  const bool pages_move = std::string_view(or_empty(std::getenv("HSA_XNACK"))) == "1";
  if (!was_asked_for && !(pages_move && is_on(variable::kCopies))) return;
  if (const char* obstacle = obstacle_to_migrations()) {
    misses_migrations = true;
    if (was_asked_for) agent::warn(std::string("page migrations are not recorded: ") + obstacle);
    return;
  }
  trace_records({sdk::kMigrationRecords, sdk::kDroppedDriverEvents}, on_driver_events,
                "dropped_page_migrations", "trace page migrations");
}

}  // namespace

bool set_up_memory() {
  if (is_on(variable::kScratch, variable::kAllocations)) {
    trace_records({sdk::kScratchRecords}, on_scratch, "dropped_scratch_records",
                  "trace scratch memory");
  }
  set_up_migrations();
  records_allocations = is_on(variable::kAllocations);
  if (records_allocations) {
    trace(create_context(Runs::kWhileRecording), sdk::Kind::kAllocation, on_allocation);
  }
  return records_allocations;
}

void begin_hip_allocation() {
  hip_request = HipRequest::kOpen;
}

void end_hip_allocation(uint64_t bytes) {
  const bool was_served = std::exchange(hip_request, HipRequest::kNone) == HipRequest::kServed;
  if (was_served || bytes == 0 || !records_allocations || !agent::active()) return;
  if (!was_out_of_memory()) return;
  const std::optional<int> gpu = current_gpu();
  if (gpu) agent::record_failed_block({bytes, device_in_hip_order(*gpu)}, free_bytes());
}

void note_managed_allocation() {
  if (misses_migrations) agent::count_loss(model::kUnseenMigration);
}

}  // namespace waveprof::rocm
