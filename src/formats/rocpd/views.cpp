// The data views, with the names and columns of AMD's.
#include "formats/rocpd/views.h"

#include <fmt/core.h>

#include "base/text.h"

namespace waveprof::formats {
namespace {

using Views = std::vector<DataView>;
using Reference = DataView::Reference;

constexpr Reference kProcess{"rocpd_info_process", "p", "t", "pid"};
constexpr Reference kThread{"rocpd_info_thread", "th", "t", "tid"};
constexpr Reference kNode{"rocpd_info_node", "n", "t", "nid"};
constexpr Reference kAgent{"rocpd_info_agent", "a", "t", "agent_id"};
constexpr Reference kQueue{"rocpd_info_queue", "q", "t", "queue_id"};
constexpr Reference kStream{"rocpd_info_stream", "st", "t", "stream_id"};
constexpr Reference kSymbol{"rocpd_info_kernel_symbol", "s", "t", "kernel_id"};
constexpr Reference kEvent{"rocpd_event", "e", "t", "event_id"};
constexpr Reference kCategory{"rocpd_string", "c", "e", "category_id"};
constexpr Reference kName{"rocpd_string", "n", "t", "name_id"};
constexpr Reference kRegion{"rocpd_string", "r", "t", "region_name_id"};

std::string joined(const Reference& to) {
  return fmt::format(" LEFT JOIN {0} {1} ON {1}.id = {2}.{3} AND {1}.guid = t.guid", to.table,
                     to.alias, to.from, to.column);
}

std::string list(std::initializer_list<std::string> columns) {
  return join(columns, ", ");
}

std::string json_field(std::string_view path, std::string_view name) {
  return fmt::format("json_extract(t.extdata, '$.{}') AS {}", path, name);
}

// AMD's schema allows no NULL in some columns, so a database has 0 there for what is unknown.
std::string if_known(std::string_view value, std::string_view name) {
  return fmt::format("CAST(nullif({}, 0) AS INTEGER) AS {}", value, name);
}

// Such as t.grid_size_x AS grid_x, for each axis.
std::string extent(std::string_view column, std::string_view name) {
  const auto along = [&](char axis) {
    return if_known(fmt::format("t.{}_{}", column, axis), fmt::format("{}_{}", name, axis));
  };
  return list({along('x'), along('y'), along('z')});
}

std::string extent_and_volume(std::string_view column) {
  const std::string volume = fmt::format("t.{0}_x * t.{0}_y * t.{0}_z", column);
  return list({extent(column, column), if_known(volume, column)});
}

std::string agent_columns(std::string_view alias = "a", std::string_view prefix = "agent") {
  return fmt::format(
      "{0}.absolute_index AS {1}_abs_index, {0}.logical_index AS {1}_log_index, "
      "{0}.type_index AS {1}_type_index, {0}.type AS {1}_type",
      alias, prefix);
}

constexpr const char* kTimes = "t.start, t.end, t.end - t.start AS duration";
constexpr const char* kIds = "e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id";

void add_descriptions(Views& views) {
  views.push_back(
      {"code_objects",
       list({"t.id, t.guid, t.nid, p.pid, a.absolute_index AS agent_abs_index, t.uri",
             "t.load_base, t.load_size, t.load_delta, t.storage_type AS storage_type_str",
             json_field("size", "code_object_size"), json_field("storage_type", "storage_type"),
             json_field("memory_base", "memory_base"), json_field("memory_size", "memory_size")}),
       "rocpd_info_code_object",
       {kAgent, kProcess}});
  std::string symbol_fields = json_field("size", "kernel_symbol_size");
  for (const char* field : {"kernel_id", "kernel_code_entry_byte_offset", "formatted_kernel_name",
                            "demangled_kernel_name", "truncated_kernel_name"}) {
    symbol_fields += ", " + json_field(field, field);
  }
  views.push_back(
      {"kernel_symbols",
       list({"t.id, t.guid, t.nid, p.pid, t.code_object_id, t.kernel_name, t.display_name",
             "t.kernel_object, t.kernarg_segment_size, t.kernarg_segment_alignment",
             "t.group_segment_size, t.private_segment_size, t.sgpr_count, t.arch_vgpr_count",
             "t.accum_vgpr_count", symbol_fields,
             json_field("kernel_address.handle", "kernel_address")}),
       "rocpd_info_kernel_symbol",
       {kProcess}});
  const std::string node =
      "n.id AS nid, n.machine_id, n.system_name, n.hostname, n.release AS system_release, "
      "n.version AS system_version, t.guid";
  views.push_back({"processes",
                   list({node, "t.ppid, t.pid, t.init, t.start, t.end, t.fini, t.command"}),
                   "rocpd_info_process",
                   {kNode}});
  views.push_back({"threads",
                   list({node, "p.ppid, p.pid, t.tid, t.start, t.end, t.name"}),
                   "rocpd_info_thread",
                   {kProcess, kNode}});
  views.push_back({"pmc_info",
                   "t.id, t.guid, t.nid, p.pid, a.absolute_index AS agent_abs_index, "
                   "t.is_constant, t.is_derived, t.name, t.description, t.block, t.expression",
                   "rocpd_info_pmc",
                   {kAgent, kProcess}});
}

void add_host_events(Views& views) {
  const std::string head = "t.id, t.guid, c.string AS category, n.string AS name";
  const std::string tail = list({"t.event_id", kIds, "e.extdata, e.call_stack, e.line_info"});
  views.push_back({"regions",
                   list({head, "t.nid, p.pid, th.tid", kTimes, tail}),
                   "rocpd_region",
                   {kEvent, kCategory, kName, kProcess, kThread}});
  views.push_back({"samples",
                   list({head, "k.nid, p.pid, th.tid, t.timestamp", tail}),
                   "rocpd_sample",
                   {kEvent,
                    kCategory,
                    {"rocpd_track", "k", "t", "track_id"},
                    {"rocpd_string", "n", "k", "name_id"},
                    {"rocpd_info_process", "p", "k", "pid"},
                    {"rocpd_info_thread", "th", "k", "tid"}}});
  views.push_back({"sample_regions",
                   "id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS end, "
                   "0 AS duration, event_id, stack_id, parent_stack_id, corr_id, extdata, "
                   "call_stack, line_info",
                   "samples"});
  views.push_back(
      {"regions_and_samples", "*", "regions", {}, " UNION ALL SELECT * FROM sample_regions"});
}

void add_arguments(Views& views) {
  views.push_back({"region_args",
                   "t.id, t.guid, t.nid, p.pid, g.type, g.name, g.value",
                   "rocpd_region",
                   {kProcess},
                   " JOIN rocpd_arg g ON g.event_id = t.event_id AND g.guid = t.guid"});
  views.push_back({"events_args",
                   "t.event_id, c.string AS category, e.stack_id, e.parent_stack_id, "
                   "e.correlation_id, t.position AS arg_position, t.type AS arg_type, "
                   "t.name AS arg_name, t.value AS arg_value, e.call_stack, e.line_info, t.extdata",
                   "rocpd_arg",
                   {kEvent, kCategory}});
  views.push_back({"stream_args",
                   "t.id AS argument_id, t.event_id, t.position AS arg_position, "
                   "t.type AS arg_type, t.value AS arg_value, st.id AS stream_id, st.nid, p.pid, "
                   "st.name AS stream_name, st.extdata",
                   "rocpd_arg",
                   {},
                   " JOIN rocpd_info_stream st "
                   "ON st.id = json_extract(t.extdata, '$.stream_id') AND st.guid = t.guid" +
                       joined({"rocpd_info_process", "p", "st", "pid"}) +
                       " WHERE t.name = 'stream'"});
}

void add_kernels(Views& views) {
  const std::string registers = "s.arch_vgpr_count AS vgpr_count, s.accum_vgpr_count, s.sgpr_count";
  views.push_back(
      {"kernels",
       list({"t.id, t.guid, th.tid, c.string AS category, r.string AS region",
             "s.display_name AS name, t.nid, p.pid", agent_columns(),
             "s.code_object_id, t.kernel_id, t.dispatch_id, t.stream_id, t.queue_id",
             "q.name AS queue, st.name AS stream", kTimes, extent("grid_size", "grid"),
             extent("workgroup_size", "workgroup"),
             "t.group_segment_size AS lds_size, t.private_segment_size AS scratch_size", registers,
             "s.group_segment_size AS static_lds_size",
             "s.private_segment_size AS static_scratch_size", kIds}),
       "rocpd_kernel_dispatch",
       {kEvent, kCategory, kRegion, kSymbol, kAgent, kProcess, kThread, kQueue, kStream}});
  const std::string counters =
      " JOIN rocpd_pmc_event v ON v.event_id = t.event_id AND v.guid = t.guid" +
      joined({"rocpd_info_pmc", "i", "v", "pmc_id"});
  views.push_back({"pmc_events",
                   list({"v.id, t.guid, v.pmc_id, t.event_id, c.string AS category",
                         "s.display_name AS name, t.nid, p.pid, t.dispatch_id", kTimes,
                         "i.name AS counter_name, v.value AS counter_value"}),
                   "rocpd_kernel_dispatch",
                   {kEvent, kCategory, kSymbol, kProcess},
                   counters});
  views.push_back(
      {"counters_collection",
       list({"min(v.id) AS id, t.guid, t.dispatch_id, t.kernel_id, t.event_id, e.correlation_id",
             "e.stack_id, e.parent_stack_id, p.pid, th.tid, t.agent_id", agent_columns(),
             "t.queue_id", extent_and_volume("grid_size"),
             "s.display_name AS kernel_name, r.string AS kernel_region",
             extent_and_volume("workgroup_size"),
             "t.group_segment_size AS lds_block_size, t.private_segment_size AS scratch_size",
             registers, "i.name AS counter_name, i.symbol AS counter_symbol, i.component",
             "i.description, i.block, i.expression, i.value_type, i.id AS counter_id",
             "sum(v.value) AS value, t.start, t.end, i.is_constant, i.is_derived",
             "t.end - t.start AS duration, c.string AS category, t.nid, e.extdata",
             "s.code_object_id"}),
       "rocpd_kernel_dispatch",
       {kEvent, kCategory, kRegion, kSymbol, kAgent, kProcess, kThread},
       counters + " GROUP BY t.guid, t.id, i.name"});
}

void add_memory_events(Views& views) {
  const std::string head =
      list({"t.id, t.guid, c.string AS category, t.nid, p.pid, th.tid", kTimes});
  constexpr Reference kDestination{"rocpd_info_agent", "dst", "t", "dst_agent_id"};
  constexpr Reference kSource{"rocpd_info_agent", "src", "t", "src_agent_id"};
  views.push_back(
      {"memory_copies",
       list({head, "n.string AS name, r.string AS region_name, t.stream_id, t.queue_id",
             "st.name AS stream_name, q.name AS queue_name", if_known("t.size", "size"),
             "dst.name AS dst_device", agent_columns("dst", "dst_agent"), "t.dst_address",
             "src.name AS src_device", agent_columns("src", "src_agent"), "t.src_address", kIds}),
       "rocpd_memory_copy",
       {kEvent, kCategory, kName, kRegion, kQueue, kStream, kProcess, kThread, kDestination,
        kSource}});
  views.push_back({"memory_allocations",
                   list({head, "t.type, t.level, a.name AS agent_name", agent_columns(),
                         "t.address, t.size, t.queue_id, q.name AS queue_name, t.stream_id",
                         "st.name AS stream_name", kIds}),
                   "rocpd_memory_allocate",
                   {kEvent, kCategory, kAgent, kQueue, kStream, kProcess, kThread}});
  views.push_back({"scratch_memory",
                   list({"t.id, t.guid, t.nid, p.pid, t.type AS operation, a.name AS agent_name",
                         agent_columns(), "t.queue_id, th.tid", json_field("flags", "alloc_flags"),
                         kTimes, "t.size, t.address, e.correlation_id", kIds,
                         "c.string AS category, e.extdata AS event_extdata"}),
                   "rocpd_memory_allocate",
                   {kEvent, kCategory, kAgent, kProcess, kThread},
                   " WHERE t.level = 'SCRATCH' ORDER BY t.start"});
}

// In microseconds. The average is cut to whole nanoseconds first, as in AMD's views.
DataView ranking(std::string_view name, const std::string& durations) {
  return {name,
          "name, count(*) AS total_calls, sum(ns) / 1000.0 AS total_duration, "
          "sum(ns) / count(*) / 1000.0 AS average, "
          "sum(ns) * 100.0 / sum(sum(ns)) OVER () AS percentage",
          "(" + durations + ")",
          {},
          " GROUP BY name ORDER BY total_duration DESC"};
}

void add_summaries(Views& views) {
  const std::string kernels =
      "SELECT s.display_name AS name, t.end - t.start AS ns FROM rocpd_kernel_dispatch t" +
      joined(kSymbol);
  const auto and_those_of = [](std::string_view table) {
    return fmt::format(" UNION ALL SELECT n.string, t.end - t.start FROM {} t{}", table,
                       joined(kName));
  };
  views.push_back(ranking("top_kernels", kernels));
  views.push_back(
      ranking("top", kernels + and_those_of("rocpd_memory_copy") + and_those_of("rocpd_region")));
  views.push_back(
      {"busy",
       "t.agent_id, a.type, GpuTime, WallTime, 1.0 * GpuTime / WallTime AS Busy",
       "(SELECT agent_id, guid, sum(end - start) AS GpuTime, "
       "max(max(end)) OVER () - min(min(start)) OVER () AS WallTime FROM ("
       "SELECT agent_id, guid, start, end FROM rocpd_kernel_dispatch UNION ALL "
       "SELECT dst_agent_id, guid, start, end FROM rocpd_memory_copy) GROUP BY agent_id, guid)",
       {},
       joined(kAgent)});
}

}  // namespace

std::string DataView::select() const {
  std::string sql = fmt::format("SELECT {} FROM {} t", columns, table);
  for (const Reference& reference : references) sql += joined(reference);
  return sql + rest;
}

std::vector<DataView> data_views() {
  Views views;
  add_descriptions(views);
  add_host_events(views);
  add_arguments(views);
  add_kernels(views);
  add_memory_events(views);
  add_summaries(views);
  return views;
}

}  // namespace waveprof::formats
