#include "formats/rocprof_json/records_writer.h"

#include <fmt/core.h>

#include "formats/amd/arguments.h"

namespace waveprof::formats {

void JsonRecordsWriter::write() {
  json.key("callback_records").begin_object();
  json.key("counter_collection").begin_array();
  for (const Kernel& kernel : trace.kernels) write_counters(kernel);
  json.end_array();
  json.end_object();

  json.key("buffer_records").begin_object();
  for (size_t i = 0; i < kGroupCount; ++i) write_group(static_cast<Group>(i));
  for (const auto method : {PcSample::Method::kHostTrap, PcSample::Method::kStochastic}) {
    json.key(method == PcSample::Method::kHostTrap ? "pc_sample_host_trap"
                                                   : "pc_sample_stochastic");
    json.begin_array();
    for (const PcSample& sample : trace.pc_samples) {
      if (sample.method == method) write_record(sample);
    }
    json.end_array();
  }
  json.end_object();
}

void JsonRecordsWriter::write_group(Group group) {
  json.key(names_of(group).records).begin_array();
  if (group == Group::kKernel) {
    for (const Kernel& kernel : trace.kernels) write_record(kernel);
  } else if (group == Group::kCopy) {
    for (const Copy& copy : trace.copies) write_record(copy);
  }
  for (const Allocation& allocation : trace.allocations) {
    if (group_of(allocation) == group) write_record(allocation);
  }
  for (const Span& span : trace.spans) {
    if (group_of(span.domain) == group) write_record(span);
  }
  json.end_array();
}

// `size` is that of rocprofiler-sdk's struct.
void JsonRecordsWriter::begin_record(const auto& row, int size) {
  const JsonNumbering::Operation operation = numbering.of(row);
  json.begin_object();
  json.field("size", size);
  json.field("kind", operation.kind);
  json.field("operation", operation.number);
  json.field("thread_id", catalog[row.thread].tid);
  if constexpr (requires { row.stream; }) {
    write_correlation("correlation_id", row.correlation, index_of(row.range));
    write_handle(json, "stream_id", catalog[row.stream].number);
  }
  json.field("start_timestamp", row.start);
  json.field("end_timestamp", row.end);
  progress.tick_of(trace.event_count() - trace.counter_values.size());
}

void JsonRecordsWriter::write_correlation(std::string_view key, uint64_t internal,
                                          uint64_t external) {
  json.key(key).begin_object();
  json.field("internal", internal);
  json.field("external", external);
  json.end_object();
}

void JsonRecordsWriter::write_extent(std::string_view key, uint64_t x, uint64_t y, uint64_t z) {
  json.key(key).begin_object();
  json.field("x", x);
  json.field("y", y);
  json.field("z", z);
  json.end_object();
}

void JsonRecordsWriter::write_dispatch_info(const Kernel& kernel) {
  json.key("dispatch_info").begin_object();
  json.field("size", 72);
  write_handle(json, "agent_id", agents.of(kernel.device).handle);
  write_handle(json, "queue_id", kernel.queue);
  json.field("kernel_id", code.of(kernel));
  json.field("dispatch_id", kernel.dispatch);
  json.field("private_segment_size", kernel.private_bytes);
  json.field("group_segment_size", kernel.shared_bytes);
  // Sizes that are not known are left out.
  const Extent& workgroup = kernel.workgroup;
  if (workgroup.x != 0) write_extent("workgroup_size", workgroup.x, workgroup.y, workgroup.z);
  if (kernel.grid_x != 0) write_extent("grid_size", kernel.grid_x, kernel.grid_y, kernel.grid_z);
  json.end_object();
}

void JsonRecordsWriter::write_counters(const Kernel& kernel) {
  const std::span<const CounterValue> values = trace.values_of(kernel);
  if (values.empty()) return;
  json.begin_object();
  json.field("thread_id", catalog[kernel.thread].tid);
  json.key("dispatch_data").begin_object();
  json.field("size", 112);
  write_correlation("correlation_id", kernel.correlation, index_of(kernel.range));
  json.field("start_timestamp", kernel.start);
  json.field("end_timestamp", kernel.end);
  write_dispatch_info(kernel);
  json.end_object();
  json.key("records").objects(values, [&](const CounterValue& value) {
    write_handle(json, "counter_id", index_of(value.counter));
    json.field("value", value.value);
  });
  write_handle(json, "stream_id", catalog[kernel.stream].number);
  json.end_object();
}

void JsonRecordsWriter::write_record(const Span& span) {
  begin_record(span, 64);
  json.key("correlation_id").begin_object();
  json.field("internal", numbering.correlation_of(span));
  json.field("external", 0);
  json.field("ancestor", span.parent_correlation);
  json.end_object();
  // rocprofv3 has none of these three.
  if (span.value != 0) json.field("value", span.value);
  if ((span.flags & Span::kBackward) != 0) json.field("backward", true);
  if ((span.flags & Span::kUnfinished) != 0) json.field("unfinished", true);
  if (has_arguments(span)) {
    json.key("args").begin_array();
    for_each_argument(catalog, span, [&](std::string_view name, std::string_view value) {
      json.begin_object();
      json.field("type", "");
      json.field("name", name);
      json.field("value", value);
      json.end_object();
    });
    json.end_array();
  }
  json.end_object();
}

void JsonRecordsWriter::write_graph_fields(const auto& work) {
  if (work.graph == 0) return;
  json.field("graph_exec_id", work.graph);
  json.field("graph_node_id", work.graph_node);
  if (!is_set(work.operation)) return;
  json.field("operator_id", index_of(work.operation));
  json.field("operator_marks", work.marks);
}

void JsonRecordsWriter::write_record(const Kernel& kernel) {
  begin_record(kernel, 184);
  write_dispatch_info(kernel);
  write_graph_fields(kernel);
  json.end_object();
}

void JsonRecordsWriter::write_record(const Copy& copy) {
  begin_record(copy, 96);
  write_handle(json, "dst_agent_id", agents.destination_of(copy).handle);
  write_handle(json, "src_agent_id", agents.source_of(copy).handle);
  json.field("bytes", copy.bytes);
  if (copy.destination_address != 0) write_handle(json, "dst_address", copy.destination_address);
  if (copy.source_address != 0) write_handle(json, "src_address", copy.source_address);
  write_graph_fields(copy);
  json.end_object();
}

void JsonRecordsWriter::write_record(const Allocation& allocation) {
  begin_record(allocation, 80);
  write_handle(json, "agent_id",
               is_set(allocation.device) ? agents.of(allocation.device).handle : 0);
  if (allocation.memory == MemoryKind::kScratch) {
    write_handle(json, "queue_id", allocation.queue);
    json.field("flags", allocation.vendor_flags);
  } else {
    json.field("address", fmt::format("0x{:016x}", allocation.address));
  }
  json.field("allocation_size", allocation.bytes);
  json.end_object();
}

void JsonRecordsWriter::write_record(const PcSample& sample) {
  const Instruction& instruction = catalog[sample.instruction];
  json.begin_object();
  json.key("record").begin_object();
  json.key("hw_id").begin_object();
  for (const BitField& bits : hardware_id_fields())
    json.field(bits.name, bits.get(sample.hardware_id));
  json.end_object();
  json.key("pc").begin_object();
  json.field("code_object_id", code.of(instruction.code_object));
  json.field("code_object_offset", instruction.offset);
  json.end_object();
  json.field("exec_mask", sample.exec_mask);
  json.field("timestamp", sample.time);
  json.field("dispatch_id", sample.dispatch);
  write_correlation("corr_id", sample.correlation, sample.external_correlation);
  write_extent("wrkgrp_id", sample.workgroup.x, sample.workgroup.y, sample.workgroup.z);
  json.field("wave_in_grp", sample.wave_in_workgroup);
  if (sample.method == PcSample::Method::kStochastic) write_stochastic_fields(sample);
  json.end_object();
  json.field("inst_index", numbering.index_of_instruction(sample.instruction));
  if (sample.count > 1) json.field("count", sample.count);
  json.end_object();
}

void JsonRecordsWriter::write_stochastic_fields(const PcSample& sample) {
  const auto bit = [&](uint32_t flag) { return (sample.flags & flag) != 0 ? 1 : 0; };
  json.key("flags").begin_object();
  json.field("has_mem_cnt", bit(PcSample::kHasMemoryCounters));
  json.end_object();
  json.field("wave_issued", bit(PcSample::kIssued));
  json.field("inst_type", catalog[sample.instruction_type]);
  json.field("wave_cnt", sample.wave_count);
  json.key("snapshot").begin_object();
  json.field("stall_reason", catalog[sample.stall_reason]);
  json.field("dual_issue_valu", bit(PcSample::kDualIssue));
  for (const BitField& bits : arbiter_fields())
    json.field(bits.name, bits.get(sample.arbiter_state));
  json.end_object();
}

}  // namespace waveprof::formats
