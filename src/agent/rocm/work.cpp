// Kernels and copies. They arrive by callback, not through the SDK's buffers, so each is in the
// capture the moment it ends and survives the process.

#include "agent/rocm/calls.h"
#include "agent/rocm/contexts.h"
#include "agent/rocm/graphs.h"
#include "agent/rocm/id_cache.h"
#include "agent/rocm/inventory.h"
#include "agent/rocm/streams.h"
#include "base/variables.h"

namespace waveprof::rocm {
namespace {

// The word that the SDK keeps for us from when work is issued until it has finished.
class Origin {
 public:
  explicit Origin(uint64_t word) : word_(word) {}
  Origin(model::StreamId stream, uint64_t node)
      : word_(uint64_t{model::index_of(stream)} << kStreamShift | node) {}

  uint64_t word() const { return word_; }
  model::StreamId stream() const { return static_cast<model::StreamId>(word_ >> kStreamShift); }
  uint64_t node() const { return word_ & ((uint64_t{1} << kStreamShift) - 1); }
  uint64_t graph() const { return node() >> kNodeBits; }

 private:
  static constexpr unsigned kStreamShift = 2 * kNodeBits;
  uint64_t word_;
};

IdCache<Work> kernels_work;

// Runs on the issuing thread.
Origin origin_of(const sdk::CallbackRecord& record, const auto& find_work) {
  const Issuer issuer = note_issue(record);
  if (!issuer.launches_graph) return {issuer.stream, 0};
  const IssuedNode node = next_node(find_work());
  return {node.stream ? stream_numbered(*node.stream) : issuer.stream, node.id};
}

void on_dispatch(sdk::CallbackRecord record, uint64_t* word, void* /*data*/) {
  const auto& dispatch = *static_cast<const sdk::DispatchData*>(record.payload);
  const sdk::DispatchInfo& info = dispatch.dispatch_info;
  if (record.operation == sdk::kDispatchEnqueue) {
    const auto find_work = [kernel = info.kernel_id] {
      return kernels_work.get(kernel, [kernel] { return work_of_kernel(kernel_name(kernel)); });
    };
    if (record.phase == sdk::Phase::kEnter) *word = origin_of(record, find_work).word();
    return;
  }
  const Origin origin(*word);
  const model::Kernel row{
      .start = dispatch.start_timestamp,
      .end = dispatch.end_timestamp,
      .correlation = record.correlation_id.internal,
      .dispatch = info.dispatch_id,
      .queue = info.queue_id,
      .graph = origin.graph(),
      .graph_node = origin.node(),
      .grid_x = info.grid_size.x,
      .grid_y = info.grid_size.y,
      .grid_z = info.grid_size.z,
      .workgroup = {info.workgroup_size.x, info.workgroup_size.y, info.workgroup_size.z},
      .shared_bytes = info.group_segment_size,
      .private_bytes = info.private_segment_size,
      .symbol = symbol_of(info.kernel_id),
      .device = device_of(info.agent_id),
      .stream = origin.stream(),
      .thread = static_cast<model::ThreadId>(record.thread_id),
  };
  emit_start(row, offsetof(model::Kernel, range));
  announce_gpu(info.agent_id);
}

model::CopyKind kind_of_copy(int32_t operation, bool same_agent) {
  switch (operation) {
    case sdk::kHostToHost:
      return model::CopyKind::kHostToHost;
    case sdk::kHostToDevice:
      return model::CopyKind::kHostToDevice;
    case sdk::kDeviceToHost:
      return model::CopyKind::kDeviceToHost;
    case sdk::kDeviceToDevice:
      return same_agent ? model::CopyKind::kDeviceToDevice : model::CopyKind::kPeerToPeer;
    default:
      return model::CopyKind::kUnknown;
  }
}

// The exit comes when the copy has finished, on one of the runtime's threads.
void on_copy(sdk::CallbackRecord record, uint64_t* word, void* /*data*/) {
  if (record.phase != sdk::Phase::kExit) {
    *word = origin_of(record, [] { return Work::kCopy; }).word();
    return;
  }
  const Origin origin(*word);
  const auto& copy = *static_cast<const sdk::CopyData*>(record.payload);
  const model::DeviceId source = device_of(copy.src_agent_id);
  const model::DeviceId destination = device_of(copy.dst_agent_id);
  const model::Copy row{
      .start = copy.start_timestamp,
      .end = copy.end_timestamp,
      .correlation = record.correlation_id.internal,
      .bytes = copy.bytes,
      .graph = origin.graph(),
      .graph_node = origin.node(),
      .source_address = copy.src_address,
      .destination_address = copy.dst_address,
      .kind = kind_of_copy(record.operation, source == destination),
      .device = record.operation == sdk::kHostToDevice ? destination : source,
      .source = source,
      .destination = destination,
      .stream = origin.stream(),
      .thread = static_cast<model::ThreadId>(record.thread_id),
  };
  emit_start(row, offsetof(model::Copy, range));
}

}  // namespace

bool set_up_work(bool needs_kernels) {
  // The SDK finishes what began while a context ran, so a pause never cuts a record in two.
  const sdk::Handle context = create_context(Runs::kWhileCollecting);
  const bool has_kernels = needs_kernels || is_on(variable::kKernels);
  if (has_kernels) trace(context, sdk::Kind::kDispatch, on_dispatch);
  if (is_on(variable::kCopies)) trace(context, sdk::Kind::kCopy, on_copy);
  return has_kernels || is_on(variable::kCopies);
}

}  // namespace waveprof::rocm
