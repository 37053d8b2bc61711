// The data views, with the names and columns of AMD's. Their joins are outer ones, so that a row
// with an unknown thread, queue or agent still shows.
#include <fmt/core.h>

#include "base/text.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {
namespace {

// Joins the row of `table` whose id is `reference`, within the process of the view's row `t`.
std::string with(std::string_view table, std::string_view alias, std::string_view reference) {
  return fmt::format(" LEFT JOIN rocpd_{0} {1} ON {1}.id = {2} AND {1}.guid = t.guid", table, alias,
                     reference);
}

std::string json_field(std::string_view path, std::string_view name) {
  return fmt::format("json_extract(t.extdata, '$.{}') AS {}", path, name);
}

std::string agent_columns(std::string_view alias, std::string_view prefix) {
  return fmt::format(
      "{0}.absolute_index AS {1}_abs_index, {0}.logical_index AS {1}_log_index, "
      "{0}.type_index AS {1}_type_index, {0}.type AS {1}_type",
      alias, prefix);
}

struct Phrases {
  std::string process = with("info_process", "p", "t.pid");
  std::string owner = process + with("info_thread", "th", "t.tid");
  std::string event = with("event", "e", "t.event_id") + with("string", "c", "e.category_id");
  std::string agent = with("info_agent", "a", "t.agent_id");
  std::string lane =
      with("info_queue", "q", "t.queue_id") + with("info_stream", "st", "t.stream_id");
  std::string region = with("string", "r", "t.region_name_id");
  std::string symbol = with("info_kernel_symbol", "s", "t.kernel_id");
  std::string name = with("string", "n", "t.name_id");
  std::string counter = " JOIN rocpd_pmc_event v ON v.event_id = t.event_id AND v.guid = t.guid" +
                        with("info_pmc", "i", "v.pmc_id");

  std::string agent_indexes = agent_columns("a", "agent");
  std::string times = "t.start, t.end, t.end - t.start AS duration";
  std::string ids = "e.stack_id, e.parent_stack_id, e.correlation_id AS corr_id";
  std::string annotations = "t.event_id, " + ids + ", e.extdata, e.call_stack, e.line_info";
  std::string node =
      "n.id AS nid, n.machine_id, n.system_name, n.hostname, n.release AS system_release, "
      "n.version AS system_version, t.guid";
};

using Views = std::vector<std::pair<std::string_view, std::string>>;

void add_descriptions(Views& views, const Phrases& say) {
  views.emplace_back(
      "code_objects",
      "SELECT t.id, t.guid, t.nid, p.pid, a.absolute_index AS agent_abs_index, t.uri, t.load_base, "
      "t.load_size, t.load_delta, t.storage_type AS storage_type_str, " +
          json_field("size", "code_object_size") + ", " +
          json_field("storage_type", "storage_type") + ", " +
          json_field("memory_base", "memory_base") + ", " +
          json_field("memory_size", "memory_size") + " FROM rocpd_info_code_object t" + say.agent +
          say.process);
  std::string symbol_fields = json_field("size", "kernel_symbol_size");
  for (const char* field : {"kernel_id", "kernel_code_entry_byte_offset", "formatted_kernel_name",
                            "demangled_kernel_name", "truncated_kernel_name"}) {
    symbol_fields += ", " + json_field(field, field);
  }
  views.emplace_back(
      "kernel_symbols",
      "SELECT t.id, t.guid, t.nid, p.pid, t.code_object_id, t.kernel_name, t.display_name, "
      "t.kernel_object, t.kernarg_segment_size, t.kernarg_segment_alignment, t.group_segment_size, "
      "t.private_segment_size, t.sgpr_count, t.arch_vgpr_count, t.accum_vgpr_count, " +
          symbol_fields + ", " + json_field("kernel_address.handle", "kernel_address") +
          " FROM rocpd_info_kernel_symbol t" + say.process);
  views.emplace_back("processes", "SELECT " + say.node +
                                      ", t.ppid, t.pid, t.init, t.start, t.end, t.fini, t.command "
                                      "FROM rocpd_info_process t" +
                                      with("info_node", "n", "t.nid"));
  views.emplace_back("threads", "SELECT " + say.node +
                                    ", p.ppid, p.pid, t.tid, t.start, t.end, t.name "
                                    "FROM rocpd_info_thread t" +
                                    say.process + with("info_node", "n", "t.nid"));
  views.emplace_back(
      "pmc_info",
      "SELECT t.id, t.guid, t.nid, p.pid, a.absolute_index AS agent_abs_index, t.is_constant, "
      "t.is_derived, t.name, t.description, t.block, t.expression FROM rocpd_info_pmc t" +
          say.agent + say.process);
}

void add_host_events(Views& views, const Phrases& say) {
  const std::string head = "SELECT t.id, t.guid, c.string AS category, n.string AS name, ";
  views.emplace_back("regions", head + "t.nid, p.pid, th.tid, " + say.times + ", " +
                                    say.annotations + " FROM rocpd_region t" + say.event +
                                    say.name + say.owner);
  views.emplace_back("samples",
                     head + "k.nid, p.pid, th.tid, t.timestamp, " + say.annotations +
                         " FROM rocpd_sample t" + say.event + with("track", "k", "t.track_id") +
                         with("string", "n", "k.name_id") + with("info_process", "p", "k.pid") +
                         with("info_thread", "th", "k.tid"));
  views.emplace_back(
      "sample_regions",
      "SELECT id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS end, "
      "0 AS duration, event_id, stack_id, parent_stack_id, corr_id, extdata, call_stack, line_info "
      "FROM samples");
  views.emplace_back("regions_and_samples",
                     "SELECT * FROM regions UNION ALL SELECT * FROM sample_regions");
  views.emplace_back(
      "region_args",
      "SELECT t.id, t.guid, t.nid, p.pid, g.type, g.name, g.value FROM rocpd_region t "
      "JOIN rocpd_arg g ON g.event_id = t.event_id AND g.guid = t.guid" +
          say.process);
  views.emplace_back(
      "events_args",
      "SELECT t.event_id, c.string AS category, e.stack_id, e.parent_stack_id, e.correlation_id, "
      "t.position AS arg_position, t.type AS arg_type, t.name AS arg_name, t.value AS arg_value, "
      "e.call_stack, e.line_info, t.extdata FROM rocpd_arg t" +
          say.event);
  views.emplace_back(
      "stream_args",
      "SELECT t.id AS argument_id, t.event_id, t.position AS arg_position, t.type AS arg_type, "
      "t.value AS arg_value, st.id AS stream_id, st.nid, p.pid, st.name AS stream_name, "
      "st.extdata FROM rocpd_arg t" +
          with("info_stream", "st", "json_extract(t.extdata, '$.stream_id')") +
          with("info_process", "p", "st.pid") + " WHERE t.name = 'stream' AND st.id NOT NULL");
}

void add_kernels(Views& views, const Phrases& say) {
  const std::string dispatches =
      " FROM rocpd_kernel_dispatch t" + say.event + say.region + say.symbol + say.agent + say.owner;
  views.emplace_back(
      "kernels",
      "SELECT t.id, t.guid, th.tid, c.string AS category, r.string AS region, "
      "s.display_name AS name, t.nid, p.pid, " +
          say.agent_indexes +
          ", s.code_object_id, t.kernel_id, t.dispatch_id, t.stream_id, t.queue_id, "
          "q.name AS queue, st.name AS stream, " +
          say.times +
          ", t.grid_size_x AS grid_x, t.grid_size_y AS grid_y, t.grid_size_z AS grid_z, "
          "t.workgroup_size_x AS workgroup_x, t.workgroup_size_y AS workgroup_y, "
          "t.workgroup_size_z AS workgroup_z, t.group_segment_size AS lds_size, "
          "t.private_segment_size AS scratch_size, s.arch_vgpr_count AS vgpr_count, "
          "s.accum_vgpr_count, s.sgpr_count, s.group_segment_size AS static_lds_size, "
          "s.private_segment_size AS static_scratch_size, " +
          say.ids + dispatches + say.lane);
  views.emplace_back("pmc_events",
                     "SELECT v.id, t.guid, v.pmc_id, t.event_id, c.string AS category, "
                     "s.display_name AS name, t.nid, p.pid, t.dispatch_id, " +
                         say.times + ", i.name AS counter_name, v.value AS counter_value" +
                         dispatches + say.counter);
  views.emplace_back(
      "counters_collection",
      "SELECT min(v.id) AS id, t.guid, t.dispatch_id, t.kernel_id, t.event_id, e.correlation_id, "
      "e.stack_id, e.parent_stack_id, p.pid, th.tid, t.agent_id, " +
          say.agent_indexes +
          ", t.queue_id, t.grid_size_x, t.grid_size_y, t.grid_size_z, "
          "t.grid_size_x * t.grid_size_y * t.grid_size_z AS grid_size, "
          "s.display_name AS kernel_name, r.string AS kernel_region, t.workgroup_size_x, "
          "t.workgroup_size_y, t.workgroup_size_z, "
          "t.workgroup_size_x * t.workgroup_size_y * t.workgroup_size_z AS workgroup_size, "
          "t.group_segment_size AS lds_block_size, t.private_segment_size AS scratch_size, "
          "s.arch_vgpr_count AS vgpr_count, s.accum_vgpr_count, s.sgpr_count, "
          "i.name AS counter_name, i.symbol AS counter_symbol, i.component, i.description, "
          "i.block, i.expression, i.value_type, i.id AS counter_id, sum(v.value) AS value, "
          "t.start, t.end, i.is_constant, i.is_derived, t.end - t.start AS duration, "
          "c.string AS category, t.nid, e.extdata, s.code_object_id" +
          dispatches + say.counter + " GROUP BY t.guid, t.id, i.name");
}

void add_memory_events(Views& views, const Phrases& say) {
  const std::string head =
      "SELECT t.id, t.guid, c.string AS category, t.nid, p.pid, th.tid, " + say.times;
  views.emplace_back(
      "memory_copies",
      head +
          ", n.string AS name, r.string AS region_name, t.stream_id, t.queue_id, "
          "st.name AS stream_name, q.name AS queue_name, t.size, dst.name AS dst_device, " +
          agent_columns("dst", "dst_agent") + ", t.dst_address, src.name AS src_device, " +
          agent_columns("src", "src_agent") + ", t.src_address, " + say.ids +
          " FROM rocpd_memory_copy t" + say.event + say.name + say.region + say.lane + say.owner +
          with("info_agent", "dst", "t.dst_agent_id") +
          with("info_agent", "src", "t.src_agent_id"));
  const std::string allocations =
      " FROM rocpd_memory_allocate t" + say.event + say.agent + say.lane + say.owner;
  views.emplace_back("memory_allocations",
                     head + ", t.type, t.level, a.name AS agent_name, " + say.agent_indexes +
                         ", t.address, t.size, t.queue_id, q.name AS queue_name, t.stream_id, "
                         "st.name AS stream_name, " +
                         say.ids + allocations);
  views.emplace_back(
      "scratch_memory",
      "SELECT t.id, t.guid, t.nid, p.pid, t.type AS operation, a.name AS agent_name, " +
          say.agent_indexes + ", t.queue_id, th.tid, " + json_field("flags", "alloc_flags") + ", " +
          say.times + ", t.size, t.address, e.correlation_id, " + say.ids +
          ", c.string AS category, e.extdata AS event_extdata" + allocations +
          " WHERE t.level = 'SCRATCH' ORDER BY t.start");
}

// In microseconds. The average is cut to whole nanoseconds first, as in AMD's views.
std::string ranking(const std::string& durations) {
  return "SELECT name, count(*) AS total_calls, sum(ns) / 1000.0 AS total_duration, "
         "sum(ns) / count(*) / 1000.0 AS average, "
         "sum(ns) * 100.0 / sum(sum(ns)) OVER () AS percentage FROM (" +
         durations + ") GROUP BY name ORDER BY total_duration DESC";
}

void add_summaries(Views& views, const Phrases& say) {
  const std::string kernels =
      "SELECT s.display_name AS name, t.end - t.start AS ns FROM rocpd_kernel_dispatch t" +
      say.symbol;
  const std::string named = " UNION ALL SELECT n.string, t.end - t.start FROM ";
  views.emplace_back("top_kernels", ranking(kernels));
  views.emplace_back("top", ranking(kernels + named + "rocpd_memory_copy t" + say.name + named +
                                    "rocpd_region t" + say.name));
  views.emplace_back(
      "busy",
      "SELECT t.agent_id, a.type, GpuTime, WallTime, 1.0 * GpuTime / WallTime AS Busy FROM ("
      "SELECT agent_id, guid, sum(end - start) AS GpuTime, "
      "max(max(end)) OVER () - min(min(start)) OVER () AS WallTime FROM ("
      "SELECT agent_id, guid, start, end FROM rocpd_kernel_dispatch UNION ALL "
      "SELECT dst_agent_id, guid, start, end FROM rocpd_memory_copy) GROUP BY agent_id, guid) t" +
          say.agent);
}

}  // namespace

void create_data_views(Database& database) {
  const Phrases say;
  Views views;
  add_descriptions(views, say);
  add_host_events(views, say);
  add_kernels(views, say);
  add_memory_events(views, say);
  add_summaries(views, say);
  for (const auto& [name, select] : views) {
    database.execute(fmt::format("CREATE VIEW IF NOT EXISTS {} AS {}", name, select));
  }
}

}  // namespace waveprof::formats
