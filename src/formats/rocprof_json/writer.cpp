#include "formats/rocprof_json/writer.h"

#include "base/files.h"
#include "base/text.h"
#include "formats/amd/provenance.h"
#include "formats/amd/statistics.h"
#include "formats/rocprof_json/records_writer.h"

namespace waveprof::formats {
namespace {

void write_metadata(JsonWriter& json, const ProcessTrace& trace, bool is_first) {
  const Process& process = trace.process();
  json.begin_object();
  json.key("node").begin_object();
  json.field("id", 0);
  json.field("hash", 0);
  json.field("hostname", trace.catalog[process.host]);
  for (const std::string_view field : kNodeFields) json.field(field, trace.attribute(field));
  json.end_object();
  json.field("pid", process.pid);
  json.field("init_time", process.start);
  json.field("fini_time", process.end);
  json.key("command").values(split(trace.catalog[process.command], " "));
  const std::string_view config = trace.attribute("rocprofv3_config");
  json.key("config").raw(config.empty() ? "{}" : config);
  write_provenance(json.key("waveprof"), trace, is_first);
  json.end_object();
}

void write_counters(JsonWriter& json, const ProcessTrace& trace, const Agents& agents) {
  const Catalog& catalog = trace.catalog;
  json.objects(trace.counters, [&](CounterId id) {
    const Counter& counter = catalog[id];
    write_handle(json, "agent_id", agents.of(counter.device).handle);
    write_handle(json, "id", index_of(id));
    json.field("is_constant", 0);
    json.field("is_derived", is_set(counter.expression) ? 1 : 0);
    json.field("name", catalog[counter.name]);
    json.field("description", catalog[counter.description]);
    json.field("block", catalog[counter.block]);
    json.field("expression", catalog[counter.expression]);
    json.key("dimensions").raw("[]");
    json.key("instances").raw("[]");
  });
}

// Readers take an entry's position for its number, so gaps are filled with empty entries.
template <class Entry>
void write_numbered(JsonWriter& json, const std::map<uint64_t, Entry>& entries, const auto& write) {
  json.begin_array();
  write(0, Entry{});
  uint64_t position = 1;
  for (const auto& [number, entry] : entries) {
    for (; position < number; ++position) write(0, Entry{});
    write(position++, entry);
  }
  json.end_array();
}

void write_durations(JsonWriter& json, const Durations& durations) {
  json.field("count", durations.calls);
  json.field("sum", durations.total);
  json.field("sqr", static_cast<double>(durations.squares));
  json.field("min", durations.min);
  json.field("max", durations.max);
  json.field("mean", durations.mean());
  json.field("stddev", durations.deviation());
  json.field("variance", durations.variance());
}

void write_summary(JsonWriter& json, const ProcessTrace& trace) {
  const Statistics statistics(trace);
  json.begin_array();
  for (size_t i = 0; i < kGroupCount; ++i) {
    const DurationTable table = statistics.table_of(static_cast<Group>(i));
    if (table.rows.empty()) continue;
    json.begin_object();
    json.field("domain", names_of(static_cast<Group>(i)).domain);
    json.key("stats").begin_object();
    write_durations(json, table.all);
    json.key("operations").objects(table.rows, [&](const NamedDurations& row) {
      json.field("key", row.name);
      json.key("value").begin_object();
      write_durations(json, row);
      json.end_object();
    });
    json.end_object();
    json.end_object();
  }
  json.end_array();
}

void write_process(JsonWriter& json, const ProcessTrace& trace, bool is_first) {
  const Agents agents(trace);
  const CodeNumbers code(trace);
  const JsonNumbering numbering(trace);
  json.begin_object();
  write_metadata(json.key("metadata"), trace, is_first);
  json.key("agents").array(agents.all(),
                           [&](const auto& agent) { agents.write_json(json, agent); });
  write_counters(json.key("counters"), trace, agents);
  numbering.write_strings(json.key("strings"));
  write_numbered(
      json.key("code_objects"), code.code_objects(), [&](uint64_t number, const CodeObject& row) {
        code.write_json(json, number, row, is_set(row.device) ? agents.of(row.device).handle : 0);
      });
  write_numbered(json.key("kernel_symbols"), code.symbols(),
                 [&](uint64_t number, const auto& entry) { code.write_json(json, number, entry); });
  json.key("host_functions").raw("[]");
  write_summary(json.key("summary"), trace);
  JsonRecordsWriter{json, trace, agents, code, numbering}.write();
  json.end_object();
}

}  // namespace

void write_rocprof_json(std::span<const ProcessTrace> traces, const std::string& path) {
  OutputFile file(path);
  JsonWriter json([&](std::string_view text) { file.write(text); });
  json.begin_object();
  json.key("rocprofiler-sdk-tool").begin_array();
  for (const ProcessTrace& trace : traces) write_process(json, trace, &trace == traces.data());
  json.end_array();
  json.end_object();
  file.commit();
}

}  // namespace waveprof::formats
