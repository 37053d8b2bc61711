#include "formats/amd/vocabulary.h"
#include "formats/rocpd/enum_words.h"
#include "formats/rocpd/schema.h"
#include "formats/rocpd/standstills.h"
#include "formats/rocpd/tables.h"

namespace waveprof::formats {
namespace {

using Extras = ProcessRows::Extras;

template <auto member>
constexpr auto extra =
    [](uint32_t event, ProcessRows& process) { return process.extras(event).*member; };

// An event's id here is that of its row in rocpd_event.
RocpdTable extras() {
  return sql_table<ProcessRows>("waveprof_event", rows_of<&ProcessRows::events_with_extras>)
      .integer("id", itself)
      .with(guid_column())
      .integer("range_id", extra<&Extras::range>)
      .integer("caller_id", extra<&Extras::caller>)
      .integer("graph_exec_id", extra<&Extras::graph>)
      .integer("graph_node_id", extra<&Extras::graph_node>)
      .integer("value", extra<&Extras::value>)
      .integer("flags", extra<&Extras::flags>)
      .integer("depth", extra<&Extras::depth>)
      .integer("source_memory", extra<&Extras::source_memory>)
      .integer("destination_memory", extra<&Extras::destination_memory>)
      .integer("operation_id", extra<&Extras::operation>)
      .integer("operator_marks", extra<&Extras::marks>)
      .done();
}

constexpr auto parent_of = [](auto id, ProcessRows& process) { return process.catalog[id].parent; };

RocpdTable scopes() {
  const auto category = [](ScopeId id, ProcessRows& process) {
    return category_of(process.catalog[id].domain);
  };
  return sql_table<ProcessRows>("waveprof_scope", rows_of<&ProcessRows::scopes>)
      .integer("id", itself)
      .with(guid_column())
      .integer("parent_id", parent_of)
      .text("name", [](ScopeId id, ProcessRows& process) { return process.catalog[id].name; })
      .text("category", category)
      .done();
}

template <auto member>
constexpr auto of_operation =
    [](OperationId id, ProcessRows& process) { return process.catalog[id].*member; };

RocpdTable operations() {
  return sql_table<ProcessRows>("waveprof_operation", rows_of<&ProcessRows::operations>)
      .integer("id", itself)
      .with(guid_column())
      .integer("parent_id", parent_of)
      .text("name", of_operation<&Operation::name>)
      .text("inputs", of_operation<&Operation::details>)
      .text("site", of_operation<&Operation::site>)
      .integer("flags", of_operation<&Operation::flags>)
      .done();
}

template <auto member>
constexpr auto of_frame = [](StackId id, ProcessRows& process) {
  return process.catalog[process.catalog[id].frame].*member;
};

RocpdTable stacks() {
  return sql_table<ProcessRows>("waveprof_stack", rows_of<&ProcessRows::stacks>)
      .integer("id", itself)
      .with(guid_column())
      .integer("parent_id", parent_of)
      .text("function", of_frame<&Frame::function>)
      .text("module", of_frame<&Frame::module>)
      .text("file", of_frame<&Frame::file>)
      .integer("line", of_frame<&Frame::line>)
      .integer("flags", of_frame<&Frame::flags>)
      .done();
}

RocpdTable cpu_samples() {
  return sql_table<ProcessRows>("waveprof_cpu_sample", events_of<&ProcessTrace::samples>)
      .numbered()
      .with(guid_column())
      .integer("tid", tid_of)
      .integer("timestamp", field<&Sample::time>)
      .integer("period", field<&Sample::period>)
      .integer("stack_id", field<&Sample::stack>)
      .integer("count", field<&Sample::count>)
      .text("event", field<&Sample::event>)
      .done();
}

RocpdTable off_cpu() {
  const auto reason = [](const OffCpu& row) {
    return row.reason == OffCpu::Reason::kBlocked ? "blocked" : "preempted";
  };
  const auto holder = [](const OffCpu& row, ProcessRows& process) {
    const uint32_t tid = process.catalog[row.holder].tid;
    return tid != 0 ? std::optional(tid) : std::nullopt;
  };
  return sql_table<ProcessRows>("waveprof_off_cpu", events_of<&ProcessTrace::off_cpu>)
      .numbered()
      .with(guid_column())
      .integer("tid", tid_of)
      .integer("start", field<&OffCpu::start>)
      .integer("end", field<&OffCpu::end>)
      .text("reason", reason)
      .integer("stack_id", field<&OffCpu::stack>)
      .text("cause", field<&OffCpu::cause>)
      .integer("holder_tid", holder)
      .integer("unseen_ns", field<&OffCpu::unseen_ns>)
      .done();
}

RocpdTable call_totals() {
  return sql_table<ProcessRows>("waveprof_call_total", events_of<&ProcessTrace::call_totals>)
      .numbered()
      .with(guid_column())
      .integer("tid", tid_of)
      .integer("scope_id", field<&CallTotal::scope>)
      .integer("calls", field<&CallTotal::calls>)
      .integer("total_ns", field<&CallTotal::total_ns>)
      .integer("min_ns", field<&CallTotal::min_ns>)
      .integer("max_ns", field<&CallTotal::max_ns>)
      .real("squared_ns", field<&CallTotal::squared_ns>)
      .done();
}

template <auto member>
constexpr auto of_instruction = [](const PcSample& row, ProcessRows& process) {
  return process.catalog[row.instruction].*member;
};
template <auto member>
constexpr auto code_number = [](const PcSample& row, ProcessRows& process) {
  return process.code.of(process.catalog[row.instruction].*member);
};

RocpdTable pc_samples() {
  const auto method = [](const PcSample& row) {
    return row.method == PcSample::Method::kHostTrap ? "host_trap" : "stochastic";
  };
  return sql_table<ProcessRows>("waveprof_pc_sample", events_of<&ProcessTrace::pc_samples>)
      .numbered()
      .with(guid_column())
      .integer("timestamp", field<&PcSample::time>)
      .integer("dispatch_id", field<&PcSample::dispatch>)
      .integer("stack_id", field<&PcSample::correlation>)
      .integer("correlation_id", field<&PcSample::external_correlation>)
      .integer("exec_mask", field<&PcSample::exec_mask>)
      .integer("hw_id", field<&PcSample::hardware_id>)
      .integer("count", field<&PcSample::count>)
      .integer("agent_id", agent_of)
      .integer("code_object_id", code_number<&Instruction::code_object>)
      .integer("code_object_offset", of_instruction<&Instruction::offset>)
      .integer("kernel_id", code_number<&Instruction::symbol>)
      .text("instruction", of_instruction<&Instruction::text>)
      .text("instruction_comment", of_instruction<&Instruction::source>)
      .text("method", method)
      .integer("flags", field<&PcSample::flags>)
      .text("stall_reason", field<&PcSample::stall_reason>)
      .text("instruction_type", field<&PcSample::instruction_type>)
      .integer("wave_count", field<&PcSample::wave_count>)
      .integer("wave_in_workgroup", field<&PcSample::wave_in_workgroup>)
      .integer("workgroup_x", [](const PcSample& row) { return row.workgroup.x; })
      .integer("workgroup_y", [](const PcSample& row) { return row.workgroup.y; })
      .integer("workgroup_z", [](const PcSample& row) { return row.workgroup.z; })
      .integer("arbiter_state", field<&PcSample::arbiter_state>)
      .done();
}

template <auto member>
constexpr auto stream_if_any = [](const Wait& row, ProcessRows& process) {
  return is_set(row.*member) ? process.catalog[row.*member].number : SqlValue();
};

// As in rocpd_event, a call's correlation id is called stack_id.
RocpdTable waits() {
  return sql_table<ProcessRows>("waveprof_wait", events_of<&ProcessTrace::waits>)
      .numbered()
      .with(guid_column())
      .integer("start", field<&Wait::start>)
      .integer("end", field<&Wait::end>)
      .integer("stack_id", field<&Wait::correlation>)
      .integer("event_stack_id", known_field<&Wait::event_correlation>)
      .text("kind", [](const Wait& row) { return word_in(row, row.kind); })
      .integer("agent_id", agent_of)
      .integer("stream_id", stream_if_any<&Wait::stream>)
      .integer("event_stream_id", stream_if_any<&Wait::event_stream>)
      .done();
}

RocpdTable memory_events() {
  return sql_table<ProcessRows>("waveprof_memory_event", events_of<&ProcessTrace::memory_events>)
      .numbered()
      .with(guid_column())
      .integer("tid", tid_of)
      .integer("timestamp", field<&MemoryEvent::time>)
      .text("action", [](const MemoryEvent& row) { return word_in(row, row.action); })
      .integer("agent_id", agent_of)
      .integer("address", field<&MemoryEvent::address>)
      .integer("bytes", field<&MemoryEvent::bytes>)
      .integer("used_bytes", field<&MemoryEvent::used_bytes>)
      .integer("reserved_bytes", field<&MemoryEvent::reserved_bytes>)
      .text("site", field<&MemoryEvent::site>)
      .integer("flags", field<&MemoryEvent::flags>)
      .integer("range_id", field<&MemoryEvent::range>)
      .integer("operation_id", field<&MemoryEvent::operation>)
      .integer("stack_id", field<&MemoryEvent::stack>)
      .done();
}

}  // namespace

std::vector<RocpdTable> waveprof_tables() {
  return {extras(),      scopes(),     operations(), stacks(),        cpu_samples(),     off_cpu(),
          call_totals(), pc_samples(), waits(),      memory_events(), standstill_table()};
}

}  // namespace waveprof::formats
