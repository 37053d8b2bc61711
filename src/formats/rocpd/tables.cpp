#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "base/text.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {
namespace {

struct TableLayout {
  std::string_view name;
  // After id and guid. A column is an INTEGER unless its name is followed by :TYPE.
  std::string_view columns;
};

constexpr TableLayout kTables[] = {
    {"rocpd_string", "string:TEXT"},
    {"rocpd_info_node",
     "hash machine_id:TEXT system_name:TEXT hostname:TEXT release:TEXT version:TEXT "
     "hardware_name:TEXT domain_name:TEXT"},
    {"rocpd_info_process",
     "nid ppid pid init fini start end command:TEXT environment:JSONB extdata:JSONB"},
    {"rocpd_info_thread", "nid ppid pid tid name:TEXT start end extdata:JSONB"},
    {"rocpd_info_agent",
     "nid pid type:TEXT absolute_index logical_index type_index uuid name:TEXT model_name:TEXT "
     "vendor_name:TEXT product_name:TEXT user_name:TEXT extdata:JSONB"},
    {"rocpd_info_queue", "nid pid name:TEXT extdata:JSONB"},
    {"rocpd_info_stream", "nid pid name:TEXT extdata:JSONB"},
    {"rocpd_info_pmc",
     "nid pid agent_id target_arch:TEXT event_code instance_id name:TEXT symbol:TEXT "
     "description:TEXT long_description:TEXT component:TEXT units:TEXT value_type:TEXT block:TEXT "
     "expression:TEXT is_constant is_derived extdata:JSONB"},
    {"rocpd_info_code_object",
     "nid pid agent_id uri:TEXT load_base load_size load_delta storage_type:TEXT extdata:JSONB"},
    {"rocpd_info_kernel_symbol",
     "nid pid code_object_id kernel_name:TEXT display_name:TEXT kernel_object "
     "kernarg_segment_size kernarg_segment_alignment group_segment_size private_segment_size "
     "sgpr_count arch_vgpr_count accum_vgpr_count extdata:JSONB"},
    {"rocpd_track", "nid pid tid name_id extdata:JSONB"},
    {"rocpd_event",
     "category_id stack_id parent_stack_id correlation_id call_stack:JSONB line_info:JSONB "
     "extdata:JSONB"},
    {"rocpd_arg", "event_id position type:TEXT name:TEXT value:TEXT extdata:JSONB"},
    {"rocpd_pmc_event", "event_id pmc_id value:REAL extdata:JSONB"},
    {"rocpd_region", "nid pid tid start end name_id event_id extdata:JSONB"},
    {"rocpd_sample", "track_id timestamp event_id extdata:JSONB"},
    {"rocpd_kernel_dispatch",
     "nid pid tid agent_id kernel_id dispatch_id queue_id stream_id start end "
     "private_segment_size group_segment_size workgroup_size_x workgroup_size_y workgroup_size_z "
     "grid_size_x grid_size_y grid_size_z region_name_id event_id extdata:JSONB"},
    {"rocpd_memory_copy",
     "nid pid tid start end name_id dst_agent_id dst_address src_agent_id src_address size "
     "queue_id stream_id region_name_id event_id extdata:JSONB"},
    {"rocpd_memory_allocate",
     "nid pid tid agent_id type:TEXT level:TEXT start end address size queue_id stream_id "
     "event_id extdata:JSONB"},

    // An event's id here is that of its row in rocpd_event.
    {"waveprof_event",
     "range_id caller_id graph_exec_id graph_node_id value flags depth source_memory "
     "destination_memory"},
    {"waveprof_scope", "parent_id name:TEXT category:TEXT"},
    {"waveprof_stack", "parent_id function:TEXT module:TEXT file:TEXT line flags"},
    {"waveprof_cpu_sample", "tid timestamp period stack_id count event:TEXT"},
    {"waveprof_off_cpu", "tid start end reason:TEXT"},
    {"waveprof_call_total", "tid scope_id calls total_ns min_ns max_ns squared_ns:REAL"},
    {"waveprof_pc_sample",
     "timestamp dispatch_id stack_id correlation_id exec_mask hw_id count agent_id "
     "code_object_id code_object_offset kernel_id instruction:TEXT instruction_comment:TEXT "
     "method:TEXT flags stall_reason:TEXT instruction_type:TEXT wave_count wave_in_workgroup "
     "workgroup_x workgroup_y workgroup_z arbiter_state"},
};

constexpr std::string_view kMetadata = "rocpd_metadata";

std::string column_definitions(std::string_view columns) {
  std::string sql;
  for (const std::string_view column : split(columns, " ")) {
    const std::vector<std::string_view> parts = split(column, ":");
    const std::string_view type = parts.size() > 1 ? parts[1] : "INTEGER";
    sql += fmt::format(", {} {}", sql_name(parts[0]), type);
    if (type == "JSONB") sql += " DEFAULT '{}'";
  }
  return sql;
}

std::vector<std::string> first_column(const Database& database, std::string_view sql) {
  std::vector<std::string> values;
  for (Statement rows(database, sql); rows.next();) values.emplace_back(rows.text(0));
  return values;
}

// SQLite takes at most 500 terms in one union.
std::string union_of(std::vector<std::string> selects) {
  constexpr size_t kMostTerms = 400;
  while (selects.size() > kMostTerms) {
    const std::string last = join(std::span(selects).last(kMostTerms), " UNION ALL ");
    selects.resize(selects.size() - kMostTerms);
    selects.insert(selects.begin(), fmt::format("SELECT * FROM ({})", last));
  }
  return join(selects, " UNION ALL ");
}

void create_union_view(Database& database, const std::string& name,
                       const std::vector<std::string>& tables) {
  std::vector<std::string> all_columns;
  std::vector<std::vector<std::string>> columns_of;
  for (const std::string& table : tables) {
    columns_of.push_back(first_column(
        database, fmt::format("SELECT name FROM pragma_table_info({})", sql_text(table))));
    for (const std::string& column : columns_of.back()) {
      if (std::count(all_columns.begin(), all_columns.end(), column) == 0)
        all_columns.push_back(column);
    }
  }
  std::vector<std::string> selects;
  for (size_t i = 0; i < tables.size(); ++i) {
    std::vector<std::string> list;
    for (const std::string& column : all_columns) {
      const bool present = std::count(columns_of[i].begin(), columns_of[i].end(), column) > 0;
      list.push_back((present ? "" : "NULL AS ") + sql_name(column));
    }
    selects.push_back(fmt::format("SELECT {} FROM {}",
                                  columns_of[i] == all_columns ? "*" : join(list, ", "),
                                  sql_name(tables[i])));
  }
  database.execute(fmt::format("CREATE VIEW {} AS {}", sql_name(name), union_of(selects)));
}

}  // namespace

std::string create_process_tables(Database& database, const std::string& guid) {
  std::string suffix = "_" + guid;
  std::replace_if(
      suffix.begin(), suffix.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; },
      '_');
  database.execute(fmt::format("CREATE TABLE {}{} (id INTEGER PRIMARY KEY, tag TEXT, value TEXT)",
                               kMetadata, suffix));
  for (const TableLayout& table : kTables) {
    database.execute(
        fmt::format("CREATE TABLE {}{} (id INTEGER PRIMARY KEY, guid TEXT DEFAULT {}{})",
                    table.name, suffix, sql_text(guid), column_definitions(table.columns)));
  }
  return suffix;
}

std::vector<std::string> process_suffixes(const Database& database) {
  return first_column(database,
                      "SELECT substr(name, length('rocpd_info_process') + 1) FROM sqlite_master "
                      "WHERE type = 'table' AND name GLOB 'rocpd_info_process*' ORDER BY rowid");
}

void create_union_views(Database& database) {
  const std::vector<std::string> suffixes = process_suffixes(database);
  std::map<std::string, std::vector<std::string>> tables_of;
  for (const std::string& table : first_column(
           database, "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid")) {
    for (const std::string& suffix : suffixes) {
      if (!table.ends_with(suffix)) continue;
      tables_of[table.substr(0, table.size() - suffix.size())].push_back(table);
      break;
    }
  }
  for (const auto& [name, tables] : tables_of) create_union_view(database, name, tables);
}

}  // namespace waveprof::formats
