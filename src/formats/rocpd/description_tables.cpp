#include "base/text.h"
#include "formats/amd/provenance.h"
#include "formats/rocpd/tables.h"

namespace waveprof::formats {
namespace {

using Agent = Agents::Agent;
using Quantity = ProcessRows::Quantity;

constexpr auto the_process = [](ProcessRows& process) {
  return std::span(&process.trace.process(), 1);
};
constexpr auto first = [](const auto& pair) { return pair.first; };
constexpr auto second = [](const auto& pair) { return pair.second; };

RocpdTable metadata() {
  return sql_table<ProcessRows>("rocpd_metadata", rows_of<&ProcessRows::metadata>)
      .numbered()
      .text("tag", first)
      .text("value", second)
      .done();
}

RocpdTable strings() {
  return sql_table<ProcessRows>("rocpd_string", rows_of<&ProcessRows::strings>)
      .numbered()
      .with(guid_column())
      .text("string", itself)
      .done();
}

template <size_t position>
RocpdColumns uname_column() {
  const auto value = [](ProcessRows& process, size_t) -> SqlValue {
    return process.trace.attribute(kNodeFields[position]);
  };
  return {{kNodeFields[position], "TEXT", value}};
}

RocpdTable nodes() {
  const auto node = [](const Process&, ProcessRows& process) { return process.node; };
  return sql_table<ProcessRows>("rocpd_info_node", the_process)
      .integer("id", node)
      .with(guid_column())
      .integer("hash", node)
      .with(uname_column<0>())
      .with(uname_column<1>())
      .text("hostname", field<&Process::host>)
      .with(uname_column<2>())
      .with(uname_column<3>())
      .with(uname_column<4>())
      .with(uname_column<5>())
      .done();
}

// These two tables have the parent's pid in front of the process's own.
RocpdColumns owner_columns_with_parent() {
  const auto parent = [](ProcessRows& process, size_t) -> SqlValue {
    return process.trace.process().parent_pid;
  };
  RocpdColumns columns = owner_columns();
  columns.insert(columns.end() - 1, {"ppid", "INTEGER", parent});
  return columns;
}

RocpdTable processes() {
  const auto config = [](const Process&, ProcessRows& process) {
    const std::string_view json = process.trace.attribute("rocprofv3_config");
    return json.empty() ? "{}" : json;
  };
  return sql_table<ProcessRows>("rocpd_info_process", the_process)
      .integer("id", field<&Process::pid>)
      .with(owner_columns_with_parent())
      .integer("init", field<&Process::start>)
      .integer("fini", field<&Process::end>)
      .integer("start", field<&Process::start>)
      .integer("end", field<&Process::end>)
      .text("command", field<&Process::command>)
      .json("environment")
      .json("extdata", config)
      .done();
}

RocpdTable threads() {
  const auto tid = [](ThreadId id, ProcessRows& process) { return process.catalog[id].tid; };
  const auto name = [](ThreadId id, ProcessRows& process) {
    const StringId text = process.catalog[id].name;
    return is_set(text) ? process.catalog[text] : SqlValue();
  };
  return sql_table<ProcessRows>("rocpd_info_thread", rows_of<&ProcessRows::threads>)
      .integer("id", tid)
      .with(owner_columns_with_parent())
      .integer("tid", tid)
      .text("name", name)
      .integer("start")
      .integer("end")
      .json("extdata")
      .done();
}

RocpdTable agents() {
  const auto all = [](ProcessRows& process) { return std::span(process.agents.all()); };
  const auto device_id = [](const Agent& agent, ProcessRows& process) {
    return parse_unsigned(process.trace.attribute("device_id", agent.id)).value_or(0);
  };
  const auto description = [](const Agent& agent, ProcessRows& process) {
    return process.keep(
        json_text([&](JsonWriter& json) { process.agents.write_json(json, agent); }));
  };
  return sql_table<ProcessRows>("rocpd_info_agent", all)
      .integer("id", field<&Agent::node>)
      .with(owner_columns())
      .text("type", field<&Agent::type>)
      .integer("absolute_index", field<&Agent::node>)
      .integer("logical_index", field<&Agent::logical_node>)
      .integer("type_index", field<&Agent::index>)
      .integer("uuid", device_id)
      .text("name", field<&Agent::short_name>)
      .text("model_name", field<&Agent::model_name>)
      .text("vendor_name", field<&Agent::vendor_name>)
      .text("product_name", field<&Agent::product_name>)
      .text("user_name", field<&Agent::product_name>)
      .json("extdata", description)
      .done();
}

RocpdTable queues() {
  return sql_table<ProcessRows>("rocpd_info_queue", rows_of<&ProcessRows::queues>)
      .integer("id", first)
      .with(owner_columns())
      .text("name", second)
      .json("extdata")
      .done();
}

RocpdTable streams() {
  return sql_table<ProcessRows>("rocpd_info_stream", rows_of<&ProcessRows::streams>)
      .integer("id", first)
      .with(owner_columns())
      .text("name", second)
      .json("extdata")
      .done();
}

template <auto member>
constexpr auto of_counter = [](const Quantity& row) { return row.counter.*member; };

RocpdTable quantities() {
  const auto agent = [](const Quantity& row, ProcessRows& process) {
    return process.agent_id(row.counter.device);
  };
  const auto target = [](const Quantity& row, ProcessRows& process) {
    return row.is_series ? process.agents.of(row.counter.device).type : "GPU";
  };
  return sql_table<ProcessRows>("rocpd_info_pmc", rows_of<&ProcessRows::quantities>)
      .integer("id", field<&Quantity::id>)
      .with(owner_columns())
      .integer("agent_id", agent)
      .text("target_arch", target)
      .integer("event_code")
      .integer("instance_id")
      .text("name", of_counter<&Counter::name>)
      .text("symbol", of_counter<&Counter::name>)
      .text("description", of_counter<&Counter::description>)
      .text("long_description")
      .text("component", [](const Quantity& row) { return row.is_series ? "waveprof" : "rocm"; })
      .text("units", of_counter<&Counter::unit>)
      .text("value_type", [](const Quantity&) { return "ABS"; })
      .text("block", of_counter<&Counter::block>)
      .text("expression", of_counter<&Counter::expression>)
      .integer("is_constant", zero)
      .integer("is_derived", [](const Quantity& row) { return is_set(row.counter.expression); })
      .json("extdata")
      .done();
}

using NumberedCodeObject = std::pair<int64_t, CodeObject>;
template <auto member>
constexpr auto of_code_object = [](const NumberedCodeObject& row) { return row.second.*member; };

RocpdTable code_objects() {
  const auto agent = [](const NumberedCodeObject& row, ProcessRows& process) {
    return process.agent_id(row.second.device);
  };
  const auto description = [](const NumberedCodeObject& row, ProcessRows& process) {
    const uint64_t handle = process.agents.of(row.second.device).handle;
    return process.keep(json_text(
        [&](JsonWriter& json) { process.code.write_json(json, row.first, row.second, handle); }));
  };
  return sql_table<ProcessRows>("rocpd_info_code_object", rows_of<&ProcessRows::code_objects>)
      .integer("id", first)
      .with(owner_columns())
      .integer("agent_id", agent)
      .text("uri", of_code_object<&CodeObject::uri>)
      .integer("load_base", of_code_object<&CodeObject::load_base>)
      .integer("load_size", of_code_object<&CodeObject::load_size>)
      .integer("load_delta", of_code_object<&CodeObject::load_delta>)
      .text("storage_type")
      .json("extdata", description)
      .done();
}

using NumberedSymbol = std::pair<int64_t, CodeNumbers::Entry>;
template <auto member>
constexpr auto of_symbol = [](const NumberedSymbol& row) { return row.second.symbol.*member; };

// Any of the counts may really be 0, but every kernel uses some registers.
template <auto member>
constexpr auto registers = [](const NumberedSymbol& row) {
  const Symbol& symbol = row.second.symbol;
  const uint32_t any =
      symbol.vector_registers | symbol.accumulation_registers | symbol.scalar_registers;
  return any != 0 ? symbol.*member : SqlValue();
};

RocpdTable symbols() {
  const auto code_object = [](const NumberedSymbol& row) { return row.second.code_object; };
  const auto description = [](const NumberedSymbol& row, ProcessRows& process) {
    return process.keep(
        json_text([&](JsonWriter& json) { process.code.write_json(json, row.first, row.second); }));
  };
  return sql_table<ProcessRows>("rocpd_info_kernel_symbol", rows_of<&ProcessRows::symbols>)
      .integer("id", first)
      .with(owner_columns())
      .integer("code_object_id", code_object)
      .text("kernel_name", of_symbol<&Symbol::mangled_name>)
      .text("display_name", of_symbol<&Symbol::name>)
      .integer("kernel_object", zero)
      .integer("kernarg_segment_size", of_symbol<&Symbol::argument_bytes>)
      .integer("kernarg_segment_alignment", zero)
      .integer("group_segment_size", of_symbol<&Symbol::static_shared_bytes>)
      .integer("private_segment_size", of_symbol<&Symbol::private_bytes>)
      .integer("sgpr_count", registers<&Symbol::scalar_registers>)
      .integer("arch_vgpr_count", registers<&Symbol::vector_registers>)
      .integer("accum_vgpr_count", registers<&Symbol::accumulation_registers>)
      .json("extdata", description)
      .done();
}

}  // namespace

std::vector<RocpdTable> description_tables() {
  return {metadata(), strings(), nodes(),      processes(),    threads(), agents(),
          queues(),   streams(), quantities(), code_objects(), symbols()};
}

}  // namespace waveprof::formats
