#include "formats/rocpd/process_input.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/amd/agents.h"
#include "formats/amd/provenance.h"
#include "formats/amd/vocabulary.h"
#include "formats/rocpd/enum_words.h"
#include "formats/rocpd/schema.h"
#include "formats/rocpd/standstills.h"

namespace waveprof::formats {

ProcessInput::ProcessInput(const Database& database, std::string suffix, std::string_view guid,
                           Importer& importer)
    : database(database),
      importer(importer),
      catalog(importer.catalog),
      suffix_(std::move(suffix)),
      find_string_(select("SELECT string FROM [rocpd_string@] WHERE id = ?")),
      find_symbol_(select(
          "SELECT kernel_name, display_name, code_object_id, "
          "json_extract(extdata, '$.kernel_address.handle'), arch_vgpr_count, accum_vgpr_count, "
          "sgpr_count, group_segment_size, private_segment_size, kernarg_segment_size "
          "FROM [rocpd_info_kernel_symbol@] WHERE id = ?")),
      ids(read_process(guid)) {
  for (Statement row = select("SELECT id, tid, name FROM [rocpd_info_thread@]"); row.next();) {
    threads_[row.integer(0)] = catalog.add(
        Thread{ids.id(), static_cast<uint32_t>(row.integer(1)), catalog.intern(row.text(2))});
  }
  for (Statement row = select("SELECT id, name FROM [rocpd_info_stream@] "
                              "WHERE name NOT GLOB 'Stream [0-9]*' AND name != 'Default Stream'");
       row.next();) {
    catalog.add(
        Stream{static_cast<uint64_t>(row.integer(0)), ids.id(), catalog.intern(row.text(1))});
  }
  read_agents();
  read_code_objects();
  read_paths();
  if (!importer.wants_details()) return;
  for (Statement row = select("SELECT id FROM [rocpd_info_kernel_symbol@]"); row.next();) {
    symbol(row.integer(0));
  }
}

Statement ProcessInput::select(std::string_view sql) const {
  return {database, replace_all(sql, "@", suffix_)};
}

bool ProcessInput::has(std::string_view table) const {
  return has_column(table, "id");
}

bool ProcessInput::has_column(std::string_view table, std::string_view column) const {
  return database.has_column(std::string(table) + suffix_, column);
}

uint64_t ProcessInput::last_id(std::string_view table) const {
  if (!has(table)) return 0;
  Statement last = select(fmt::format("SELECT max(max(id), 1) FROM [{}@]", table));
  return last.next() ? last.integer(0) : 0;
}

ProcessIds ProcessInput::read_process(std::string_view guid) {
  Statement row = select(
      "SELECT hostname, p.pid, ppid, command, start, end, p.extdata, machine_id, system_name, "
      "release, version, hardware_name, domain_name "
      "FROM [rocpd_info_process@] p LEFT JOIN [rocpd_info_node@] n ON n.id = p.nid");
  Process process{.pass = pass_of(database.name())};
  const bool listed = row.next();
  Cells cells(row);
  if (listed) {
    process.host = catalog.intern(cells.text());
    process.pid = cells.narrow();
    process.parent_pid = cells.narrow();
    process.command = catalog.intern(cells.text());
    process.start = cells.integer();
    process.end = cells.integer();
  }
  Provenance provenance;
  Statement extra = select("SELECT value FROM [rocpd_metadata@] WHERE tag = 'waveprof'");
  if (extra.next()) {
    JsonDocument document(extra.text(0), database.name() + " (metadata)");
    JsonValue root = document.root();
    provenance = read_provenance(root, catalog, process);
    provenance.add_to(catalog);
  }
  process.guid = catalog.intern(guid);
  ProcessIds result(catalog, process);
  provenance.add_peak_to(result);
  if (!listed) return result;
  if (const std::string_view config = cells.text(); config.starts_with("{\"output_path\"")) {
    result.set_attribute("rocprofv3_config", config);
  }
  for (const std::string_view field : kNodeFields) result.set_attribute(field, cells.text());
  return result;
}

void ProcessInput::read_agents() {
  for (Statement row = select("SELECT id, extdata, type, "
                              "absolute_index, logical_index, type_index, name, model_name, "
                              "vendor_name, product_name FROM [rocpd_info_agent@]");
       row.next();) {
    Cells cells(row);
    const uint64_t id = cells.integer();
    AgentDescription agent;
    try {
      agent.read_json(cells.text(), database.name());
    } catch (const Error&) {
      agent = {};  // the column is free-form, and only describes
    }
    agent.set_type(cells.text());
    agent.device.node = cells.narrow();
    agent.device.logical_node = cells.narrow();
    agent.device.index = cells.narrow();
    agent.name = cells.text();
    agent.model_name = cells.text();
    agent.vendor_name = cells.text();
    agent.product_name = cells.text();
    ids.set_device(id, agent.add_to(importer, ids.id()));
  }
}

void ProcessInput::read_code_objects() {
  for_each(
      "rocpd_info_code_object",
      "SELECT id, agent_id, uri, load_base, load_size, load_delta FROM [rocpd_info_code_object@]",
      [&](Cells cells) {
        const CodeObject row{cells.integer(),
                             ids.id(),
                             device(cells),
                             catalog.intern(cells.text()),
                             {},
                             cells.integer(),
                             cells.integer(),
                             static_cast<int64_t>(cells.integer())};
        code_objects_[row.number] = catalog.add(row);
      });
}

// A parent's id is lower than its children's.
void ProcessInput::read_paths() {
  for_each("waveprof_scope", "SELECT id, parent_id, name, category FROM [waveprof_scope@]",
           [&](Cells cells) {
             const uint64_t id = cells.integer();
             const Scope row{scope(cells), catalog.intern(cells.text()), domain_of(cells.text())};
             scopes_[id] = catalog.add(row);
           });
  for_each("waveprof_operation",
           "SELECT id, parent_id, name, inputs, site, flags FROM [waveprof_operation@]",
           [&](Cells cells) {
             const uint64_t id = cells.integer();
             const Operation row{operation(cells), catalog.intern(cells.text()),
                                 catalog.intern(cells.text()), catalog.intern(cells.text()),
                                 cells.narrow()};
             operations_[id] = catalog.add(row);
           });
  for_each("waveprof_stack",
           "SELECT id, parent_id, function, module, file, line, flags FROM [waveprof_stack@]",
           [&](Cells cells) {
             const uint64_t id = cells.integer();
             const StackId parent = stack(cells);
             const Frame frame{catalog.intern(cells.text()), catalog.intern(cells.text()),
                               catalog.intern(cells.text()), cells.narrow(), cells.narrow()};
             stacks_[id] = catalog.add(Stack{parent, catalog.add(frame)});
           });
}

StringId ProcessInput::string(Cells& cells) {
  // The empty string's id is 0 too, so ids are kept plus one.
  const uint64_t id = cells.integer();
  StringId& known = strings_[id];
  if (!is_set(known)) {
    const std::string_view text = find_string_.with(id).next() ? find_string_.text(0) : "";
    known = StringId{index_of(catalog.intern(text)) + 1};
  }
  return StringId{index_of(known) - 1};
}

ThreadId ProcessInput::thread(Cells& cells) {
  const uint64_t id = cells.integer();
  const ThreadId known = threads_[id];
  return is_set(known) ? known : ids.thread(id);
}

DeviceId ProcessInput::device(Cells& cells) {
  const bool none = cells.next_is_null();
  const uint64_t id = cells.integer();
  return none ? DeviceId{} : ids.device(id);
}

StreamId ProcessInput::stream(Cells& cells) {
  return ids.stream(cells.integer());
}

SymbolId ProcessInput::symbol(uint64_t number) {
  SymbolId& known = symbols_[number];
  if (is_set(known)) return known;
  if (!find_symbol_.with(number).next()) {
    catalog.count_loss("kernels_without_a_name");
    const StringId name = catalog.intern(fmt::format("kernel {}", number));
    return known = catalog.add(Symbol{number, ids.id(), name, name});
  }
  Cells cells(find_symbol_);
  Symbol row{number,
             ids.id(),
             catalog.intern(cells.text()),
             catalog.intern(cells.text()),
             code_object(cells),
             cells.integer(),
             cells.narrow(),
             cells.narrow(),
             cells.narrow(),
             cells.narrow(),
             cells.narrow(),
             cells.narrow()};
  if (!is_set(row.name)) row.name = row.mangled_name;
  return known = catalog.add(row);
}

namespace {

PcSample read_pc_sample(ProcessInput& input, Cells& cells) {
  Catalog& catalog = input.catalog;
  PcSample row{cells.integer(), cells.integer(), cells.integer(), cells.integer(),
               cells.integer(), cells.integer(), cells.integer(), input.device(cells)};
  Instruction at{cells.integer(), input.code_object(cells)};
  if (const uint64_t kernel = cells.integer()) at.symbol = input.symbol(kernel);
  at.text = catalog.intern(cells.text());
  at.source = catalog.intern(cells.text());
  row.instruction = catalog.add(at);
  if (cells.text() == "stochastic") row.method = PcSample::Method::kStochastic;
  row.flags = cells.narrow();
  row.stall_reason = catalog.intern(cells.text());
  row.instruction_type = catalog.intern(cells.text());
  row.wave_count = cells.narrow();
  row.wave_in_workgroup = cells.narrow();
  row.workgroup = {cells.narrow(), cells.narrow(), cells.narrow()};
  row.arbiter_state = cells.narrow();
  return row;
}

Wait read_wait(ProcessInput& input, Cells& cells) {
  Wait row{cells.integer(), cells.integer(), cells.integer(), cells.integer()};
  const std::string_view name = cells.text();
  set_by_word(row, row.kind, name);
  if (index_of(row.kind) == kUnknownWord) {
    fail("{}: expected a kind of wait in waveprof_wait, found '{}'", input.database.name(),
         printable(name));
  }
  row.device = input.device(cells);
  if (!is_set(row.device)) row.thread = input.ids.thread(0);
  for (StreamId* stream : {&row.stream, &row.event_stream}) {
    const bool none = cells.next_is_null();
    const uint64_t number = cells.integer();
    if (!none) *stream = input.ids.stream(number);
  }
  return row;
}

MemoryEvent read_memory_event(ProcessInput& input, Cells& cells) {
  MemoryEvent row{cells.integer(), cells.integer(), cells.integer(), cells.integer(),
                  cells.integer()};
  set_by_word(row, row.action, cells.text());
  row.device = input.device(cells);
  row.site = input.catalog.intern(cells.text());
  row.flags = cells.narrow();
  row.thread = input.thread(cells);
  row.range = input.scope(cells);
  row.operation = input.operation(cells);
  row.stack = input.stack(cells);
  return row;
}

template <class Row>
void read_table(ProcessInput& input, std::string_view table, std::string_view columns,
                const auto& read_row) {
  if (!input.importer.wants<Row>()) return;
  input.for_each(table, fmt::format("SELECT {} FROM [{}@]", columns, table),
                 [&](Cells cells) { input.importer.add<Row>(read_row(cells)); });
}

void read_off_cpu(ProcessInput& input) {
  const bool has_stacks = input.has_column("waveprof_off_cpu", "stack_id");
  const std::string columns =
      fmt::format("start, end, tid, reason = 'preempted', {}",
                  has_stacks ? "stack_id, cause, unseen_ns, holder_tid" : "0, '', 0, NULL");
  read_table<OffCpu>(input, "waveprof_off_cpu", columns, [&](Cells& cells) {
    OffCpu row{cells.integer(),     cells.integer(),
               input.thread(cells), OffCpu::Reason{cells.narrow()},
               input.stack(cells),  input.catalog.intern(cells.text())};
    row.unseen_ns = cells.narrow();
    if (!cells.next_is_null()) row.holder = input.thread(cells);
    return row;
  });
}

}  // namespace

void read_own_tables(ProcessInput& input) {
  read_table<Sample>(input, "waveprof_cpu_sample", "timestamp, period, tid, stack_id, count, event",
                     [&](Cells& cells) {
                       return Sample{cells.integer(),     cells.integer(),
                                     input.thread(cells), input.stack(cells),
                                     cells.narrow(),      input.catalog.intern(cells.text())};
                     });
  read_off_cpu(input);
  read_table<CallTotal>(
      input, "waveprof_call_total", "calls, total_ns, min_ns, max_ns, squared_ns, tid, scope_id",
      [&](Cells& cells) {
        return CallTotal{cells.integer(), cells.integer(),     cells.integer(),   cells.integer(),
                         cells.real(),    input.thread(cells), input.scope(cells)};
      });
  read_standstills(input);
  read_table<PcSample>(
      input, "waveprof_pc_sample",
      "timestamp, dispatch_id, stack_id, correlation_id, exec_mask, hw_id, count, agent_id, "
      "code_object_offset, code_object_id, kernel_id, instruction, instruction_comment, method, "
      "flags, stall_reason, instruction_type, wave_count, wave_in_workgroup, workgroup_x, "
      "workgroup_y, workgroup_z, arbiter_state",
      [&](Cells& cells) { return read_pc_sample(input, cells); });
  read_table<Wait>(
      input, "waveprof_wait",
      "start, end, stack_id, event_stack_id, kind, agent_id, stream_id, event_stream_id",
      [&](Cells& cells) { return read_wait(input, cells); });
  read_table<MemoryEvent>(
      input, "waveprof_memory_event",
      "timestamp, address, bytes, used_bytes, reserved_bytes, action, agent_id, "
      "site, flags, tid, range_id, operation_id, stack_id",
      [&](Cells& cells) { return read_memory_event(input, cells); });
}

}  // namespace waveprof::formats
