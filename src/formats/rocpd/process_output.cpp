#include "formats/rocpd/process_output.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/amd/provenance.h"
#include "formats/amd/vocabulary.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {
namespace {

std::string parameters_for(std::string_view columns) {
  return join(std::vector<std::string>(split(columns, ",").size(), "?"), ", ");
}

}  // namespace

ProcessOutput::ProcessOutput(Database& database, const ProcessTrace& trace, const std::string& guid)
    : trace(trace),
      catalog(trace.catalog),
      agents(trace),
      code(trace),
      database_(database),
      guid_(guid),
      suffix_(create_process_tables(database, guid)),
      node_(std::hash<std::string_view>{}(catalog[trace.process().host]) >> 33),
      progress_("writing " + database.name()),
      insert_string_(insert("rocpd_string", "id, string")),
      insert_scope_(insert("waveprof_scope", "id, parent_id, name, category")),
      insert_stack_(
          insert("waveprof_stack", "id, parent_id, function, module, file, line, flags")) {
  string("");
}

Statement ProcessOutput::insert(std::string_view table, std::string_view columns) const {
  return {database_, fmt::format("INSERT INTO {}{} ({}) VALUES ({})", table, suffix_, columns,
                                 parameters_for(columns))};
}

Statement ProcessOutput::insert_owned(std::string_view table, std::string_view columns) const {
  return {database_,
          fmt::format("INSERT INTO {}{} (nid, pid, {}) VALUES ({}, {}, {})", table, suffix_,
                      columns, node_, trace.process().pid, parameters_for(columns))};
}

uint64_t ProcessOutput::string(std::string_view text) {
  const uint64_t id = index_of(strings_.intern(text)) + 1;
  if (id > strings_written_) insert_string_.run(++strings_written_, text);
  return id;
}

uint64_t ProcessOutput::queue(uint64_t number) {
  if (queues_.insert(number).second) {
    insert_owned("rocpd_info_queue", "id, name")
        .run(number, number == 0 ? "Default Queue" : fmt::format("Queue {}", number));
  }
  return number;
}

uint64_t ProcessOutput::scope(ScopeId id) {
  for (ScopeId at = id; is_set(at) && scopes_.insert(at).second; at = catalog[at].parent) {
    const Scope& row = catalog[at];
    insert_scope_.run(index_of(at), index_of(row.parent), catalog[row.name],
                      category_of(row.domain));
  }
  return index_of(id);
}

uint64_t ProcessOutput::stack(StackId id) {
  for (StackId at = id; is_set(at) && stacks_.insert(at).second; at = catalog[at].parent) {
    const Frame& frame = catalog[catalog[at].frame];
    insert_stack_.run(index_of(at), index_of(catalog[at].parent), catalog[frame.function],
                      catalog[frame.module], catalog[frame.file], frame.line, frame.flags);
  }
  return index_of(id);
}

std::optional<uint64_t> ProcessOutput::agent(DeviceId id) const {
  return is_set(id) ? std::optional<uint64_t>(agents.of(id).node) : std::nullopt;
}

void ProcessOutput::write_descriptions(bool with_losses) {
  write_process(with_losses);
  write_agents();
  write_code();
  write_counters();

  const Process& process = trace.process();
  Statement threads = insert_owned("rocpd_info_thread", "id, ppid, tid, name");
  for (const ThreadId id : trace.threads) {
    const std::string_view name = catalog[catalog[id].name];
    threads.run(thread(id), process.parent_pid, thread(id),
                name.empty() ? std::nullopt : std::optional(name));
  }
  std::map<uint64_t, std::string> stream_names = {{0, "Default Stream"}};
  for (const StreamId id : trace.streams) {
    if (is_set(catalog[id].name)) stream_names[stream(id)] = catalog[catalog[id].name];
    stream_names.try_emplace(stream(id), fmt::format("Stream {}", stream(id)));
  }
  Statement streams = insert_owned("rocpd_info_stream", "id, name");
  for (const auto& [number, name] : stream_names) streams.run(number, name);
}

void ProcessOutput::write_process(bool with_losses) {
  const Process& process = trace.process();
  Statement metadata = insert("rocpd_metadata", "tag, value");
  metadata.run("schema_version", "3");
  metadata.run("uuid", suffix_);
  metadata.run("guid", guid_);
  metadata.run("waveprof",
               json_text([&](JsonWriter& json) { write_provenance(json, trace, with_losses); }));

  Statement node = insert("rocpd_info_node",
                          "id, hash, hostname, machine_id, system_name, release, version, "
                          "hardware_name, domain_name");
  node.with(node_, node_, catalog[process.host]);
  for (const std::string_view field : kNodeFields) node.bind(trace.attribute(field));
  node.next();

  const std::string_view config = trace.attribute("rocprofv3_config");
  insert_owned("rocpd_info_process", "id, ppid, init, fini, start, end, command, extdata")
      .run(process.pid, process.parent_pid, process.start, process.end, process.start, process.end,
           catalog[process.command], config.empty() ? "{}" : config);
}

void ProcessOutput::write_agents() {
  Statement rows = insert_owned("rocpd_info_agent",
                                "id, type, absolute_index, logical_index, type_index, uuid, name, "
                                "model_name, vendor_name, product_name, user_name, extdata");
  for (const Agents::Agent& agent : agents.all()) {
    rows.run(agent.node, agent.type, agent.node, agent.logical_node, agent.index,
             parse_unsigned(trace.attribute("device_id", agent.id)).value_or(0), agent.short_name,
             agent.model_name, agent.vendor_name, agent.product_name, agent.product_name,
             json_text([&](JsonWriter& json) { agents.write_json(json, agent); }));
  }
}

void ProcessOutput::write_code() {
  Statement objects = insert_owned("rocpd_info_code_object",
                                   "id, agent_id, uri, load_base, load_size, load_delta, extdata");
  for (const auto& entry : code.code_objects()) {
    const CodeObject& row = entry.second;
    objects.run(entry.first, agent(row.device), catalog[row.uri], row.load_base, row.load_size,
                row.load_delta, json_text([&](JsonWriter& json) {
                  code.write_json(json, entry.first, row, agents.of(row.device).handle);
                }));
  }
  Statement symbols = insert_owned(
      "rocpd_info_kernel_symbol",
      "id, code_object_id, kernel_name, display_name, kernel_object, kernarg_segment_size, "
      "kernarg_segment_alignment, group_segment_size, private_segment_size, sgpr_count, "
      "arch_vgpr_count, accum_vgpr_count, extdata");
  for (const auto& entry : code.symbols()) {
    const Symbol& row = entry.second.symbol;
    symbols.run(
        entry.first, entry.second.code_object, catalog[row.mangled_name], catalog[row.name], 0,
        row.argument_bytes, 0, row.static_shared_bytes, row.private_bytes, row.scalar_registers,
        row.vector_registers, row.accumulation_registers,
        json_text([&](JsonWriter& json) { code.write_json(json, entry.first, entry.second); }));
  }
}

void ProcessOutput::write_counters() {
  Statement rows = insert_owned("rocpd_info_pmc",
                                "id, agent_id, target_arch, name, symbol, description, component, "
                                "units, value_type, block, expression, is_constant, is_derived");
  for (const CounterId id : trace.counters) {
    const Counter& row = catalog[id];
    rows.run(pmc(id), agent(row.device), "GPU", catalog[row.name], catalog[row.name],
             catalog[row.description], "rocm", catalog[row.unit], "ABS", catalog[row.block],
             catalog[row.expression], 0, is_set(row.expression));
  }
  std::set<SeriesId> used;
  for (const SeriesPoint& point : trace.series_points) {
    if (!used.insert(point.series).second) continue;
    const Series& row = catalog[point.series];
    rows.run(pmc(point.series), agent(row.device), agents.of(row.device).type, catalog[row.name],
             catalog[row.name], "", "waveprof", catalog[row.unit], "ABS", "", "", 0, 0);
  }
}

void write_own_tables(ProcessOutput& output) {
  const Catalog& catalog = output.catalog;
  Statement samples =
      output.insert("waveprof_cpu_sample", "tid, timestamp, period, stack_id, count, event");
  for (const Sample& row : output.trace.samples) {
    samples.run(output.thread(row.thread), row.time, row.period, output.stack(row.stack), row.count,
                catalog[row.event]);
    output.count_event();
  }
  Statement waits = output.insert("waveprof_off_cpu", "tid, start, end, reason");
  for (const OffCpu& row : output.trace.off_cpu) {
    waits.run(output.thread(row.thread), row.start, row.end,
              row.reason == OffCpu::Reason::kBlocked ? "blocked" : "preempted");
  }
  Statement totals = output.insert("waveprof_call_total",
                                   "tid, scope_id, calls, total_ns, min_ns, max_ns, squared_ns");
  for (const CallTotal& row : output.trace.call_totals) {
    totals.run(output.thread(row.thread), output.scope(row.scope), row.calls, row.total_ns,
               row.min_ns, row.max_ns, row.squared_ns);
  }
  Statement pcs = output.insert(
      "waveprof_pc_sample",
      "timestamp, dispatch_id, stack_id, correlation_id, exec_mask, hw_id, count, agent_id, "
      "code_object_id, code_object_offset, kernel_id, instruction, instruction_comment, method, "
      "flags, stall_reason, instruction_type, wave_count, wave_in_workgroup, workgroup_x, "
      "workgroup_y, workgroup_z, arbiter_state");
  for (const PcSample& row : output.trace.pc_samples) {
    const Instruction& at = catalog[row.instruction];
    pcs.run(row.time, row.dispatch, row.correlation, row.external_correlation, row.exec_mask,
            row.hardware_id, row.count, output.agent(row.device), output.code.of(at.code_object),
            at.offset, output.code.of(at.symbol), catalog[at.text], catalog[at.source],
            row.method == PcSample::Method::kHostTrap ? "host_trap" : "stochastic", row.flags,
            catalog[row.stall_reason], catalog[row.instruction_type], row.wave_count,
            row.wave_in_workgroup, row.workgroup.x, row.workgroup.y, row.workgroup.z,
            row.arbiter_state);
    output.count_event();
  }
}

}  // namespace waveprof::formats
