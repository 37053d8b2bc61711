#include "formats/rocpd/writer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/secrets.h"
#include "base/text.h"
#include "formats/io/progress.h"
#include "formats/rocpd/tables.h"

namespace waveprof::formats {
namespace {

void create_table(Database& database, const RocpdTable& table, const ProcessRows& process) {
  std::vector<std::string> columns;
  for (const RocpdTable::Column& column : table.columns) {
    std::string& sql =
        columns.emplace_back(fmt::format("{} {}", sql_name(column.name), column.type));
    if (column.name == "id") sql += " PRIMARY KEY";
    if (column.name == "guid") sql += " DEFAULT " + sql_text(process.guid);
    if (const SqlValue usual = column.default_value(); !usual.is_null()) {
      sql += " DEFAULT " + sql_text(usual.text());
    }
  }
  database.execute(
      fmt::format("CREATE TABLE {}{} ({})", table.name, process.suffix, join(columns, ", ")));
}

void bind(Statement& insert, const SqlValue& value) {
  switch (value.type()) {
    case SqlValue::Type::kNull:
      return insert.bind(nullptr);
    case SqlValue::Type::kInteger:
      return insert.bind(value.integer());
    case SqlValue::Type::kReal:
      return insert.bind(value.real());
    case SqlValue::Type::kText:
      return insert.bind(value.text());
  }
}

void fill_table(Database& database, const RocpdTable& table, ProcessRows& process,
                const auto& count_row) {
  const size_t row_count = table.row_count(process);
  if (row_count == 0) return;
  // SQLite numbers rows from 1 by itself, and that is quicker than being told each id.
  const auto id_of = [&](size_t row) { return table.columns[0].of(process, row).integer(); };
  const bool is_numbered = id_of(0) == 1 && id_of(row_count - 1) == static_cast<int64_t>(row_count);
  std::vector<RocpdTable::Column> columns;
  std::vector<std::string> names;
  for (const RocpdTable::Column& column : table.columns) {
    const bool has_default = column.value == nullptr || column.name == "guid";
    if (has_default || (column.name == "id" && is_numbered)) continue;
    columns.push_back(column);
    names.push_back(sql_name(column.name));
  }
  Statement insert(database, fmt::format("INSERT INTO {}{} ({}) VALUES ({})", table.name,
                                         process.suffix, join(names, ", "),
                                         join(std::vector<std::string>(names.size(), "?"), ", ")));
  for (size_t row = 0; row < row_count; ++row) {
    insert.with();
    for (const RocpdTable::Column& column : columns) {
      const SqlValue value = column.value(process, row);
      bind(insert, value.is_null() && column.is_required ? 0 : value);
    }
    insert.next();
    count_row();
  }
}

// SQLite takes at most 500 terms in one union.
std::string union_of(std::vector<std::string> selects) {
  constexpr size_t kMostTerms = 400;
  while (selects.size() > kMostTerms) {
    std::vector<std::string> groups;
    for (size_t first = 0; first < selects.size(); first += kMostTerms) {
      const auto group =
          std::span(selects).subspan(first, std::min(kMostTerms, selects.size() - first));
      groups.push_back(fmt::format("SELECT * FROM ({})", join(group, " UNION ALL ")));
    }
    selects = std::move(groups);
  }
  return join(selects, " UNION ALL ");
}

void mask_commands(Database& database, const std::string& table) {
  database.execute("PRAGMA secure_delete = ON");  // or the old text stays in the page
  Statement commands(database, "SELECT command FROM input." + sql_name(table));
  Statement mask(database,
                 fmt::format("UPDATE main.{} SET command = ? WHERE command = ?", sql_name(table)));
  while (commands.next()) {
    const std::string masked = without_secrets(commands.text(0));
    if (masked != commands.text(0)) mask.run(masked, commands.text(0));
  }
}

}  // namespace

RocpdWriter::RocpdWriter(const std::string& path)
    : file_(path), database_(file_.staging_path(), Database::Mode::kWrite, path) {
  database_.execute(
      "PRAGMA temp_store = MEMORY; "
      "CREATE TEMP TABLE schema_aside AS SELECT * FROM main.sqlite_master; "
      "CREATE TEMP TABLE sequence_aside (name, seq)");
}

// SQLite reads through all of its list of tables whenever it creates one, so a database of many
// processes would take quadratic time. Finished tables are therefore taken off that list, and
// commit() puts them back. Their pages stay as they are.
void RocpdWriter::set_schema_aside() {
  database_.execute(
      "PRAGMA writable_schema = ON; "
      "INSERT INTO schema_aside SELECT * FROM main.sqlite_master WHERE name != 'sqlite_sequence'; "
      "DELETE FROM main.sqlite_master WHERE name != 'sqlite_sequence'; "
      "PRAGMA writable_schema = OFF");
}

// This table has a row for each with AUTOINCREMENT, as AMD's are, and is searched in the same way.
void RocpdWriter::set_sequences_aside() {
  database_.execute(
      "INSERT INTO sequence_aside SELECT * FROM main.sqlite_sequence; "
      "DELETE FROM main.sqlite_sequence");
}

// Forgetting finished tables makes SQLite read an attached input's whole list again. So all tables
// are made before the input is attached, and are then put back on the list to be filled.
void RocpdWriter::create_tables_of(std::span<const StoredProcess> processes) {
  int64_t earlier = 0;
  if (Statement last(database_, "SELECT max(rowid) FROM schema_aside"); last.next()) {
    earlier = last.integer(0);
  }
  for (const StoredProcess& process : processes) {
    database_.execute("BEGIN");
    for (const StoredProcess::Table& table : process.tables) {
      Statement(database_, table.definition).run();
    }
    set_schema_aside();
    database_.execute("COMMIT; PRAGMA writable_schema = RESET");
  }
  database_.execute(
      fmt::format("PRAGMA writable_schema = ON; "
                  "INSERT INTO main.sqlite_master SELECT * FROM schema_aside WHERE rowid > {0}; "
                  "DELETE FROM schema_aside WHERE rowid > {0}; PRAGMA writable_schema = RESET",
                  earlier));
}

void RocpdWriter::claim_guid(const std::string& guid, const std::string& input) {
  const auto [entry, is_new] = inputs_.emplace(guid, input);
  if (!is_new)
    fail("{} and {} hold the same process (guid {})", entry->second, input, printable(guid));
}

void RocpdWriter::add_database(const Database& input, const std::string& path) {
  const std::vector<StoredProcess> processes = stored_processes(input);
  for (const StoredProcess& process : processes) {
    claim_guid(process.guid, input.name());
    if (process.suffix.empty())
      fail("{}: its tables have no guid in their names, so it cannot be merged", input.name());
  }
  create_tables_of(processes);
  const bool has_sequences = database_.has_table("sqlite_sequence");
  database_.attach_read_only(path, "input");
  database_.execute("BEGIN");
  for (const StoredProcess& process : processes) {
    for (const StoredProcess::Table& table : process.tables) {
      const std::string name = table.name + process.suffix;
      database_.execute(
          fmt::format("INSERT INTO main.{0} SELECT * FROM input.{0}", sql_name(name)));
      WrittenTable& written = tables_[table.name].emplace_back(name);
      const Statement rows(input, "SELECT * FROM " + sql_name(name));
      for (int i = 0; i < rows.column_count(); ++i)
        written.columns.emplace_back(rows.column_name(i));
      if (table.name == "rocpd_info_process" && input.has_column(name, "command")) {
        mask_commands(database_, name);
      }
    }
    if (has_sequences) set_sequences_aside();
  }
  set_schema_aside();
  database_.execute("COMMIT; DETACH input; PRAGMA writable_schema = RESET");
  views_.add_those_of(input);
}

void RocpdWriter::add(std::span<const ProcessTrace> traces) {
  Progress progress("writing " + database_.name());
  const std::vector<std::string> guids = distinct_guids(traces);
  for (size_t i = 0; i < traces.size(); ++i) {
    claim_guid(guids[i], "another input");
    ProcessRows process(traces[i], guids[i], i == 0);
    double row_count = 0;
    for (const RocpdTable& table : rocpd_tables()) row_count += table.row_count(process);
    double rows_done = 0;
    const auto count_row = [&] {
      ++rows_done;
      progress.tick([&] { return (i + rows_done / row_count) / traces.size(); });
    };
    database_.execute("BEGIN");
    for (const RocpdTable& table : rocpd_tables()) {
      create_table(database_, table, process);
      fill_table(database_, table, process, count_row);
      const std::string name(table.name);
      WrittenTable& written = tables_[name].emplace_back(name + process.suffix);
      for (const RocpdTable::Column& column : table.columns)
        written.columns.emplace_back(column.name);
    }
    set_schema_aside();
    database_.execute("COMMIT; PRAGMA writable_schema = RESET");
  }
}

// Processes may differ in their columns.
void RocpdWriter::create_union_view(const std::string& name,
                                    const std::vector<WrittenTable>& tables) {
  const auto has = [](const std::vector<std::string>& columns, const std::string& column) {
    return std::find(columns.begin(), columns.end(), column) != columns.end();
  };
  std::vector<std::string> all_columns;
  for (const WrittenTable& table : tables) {
    for (const std::string& column : table.columns) {
      if (!has(all_columns, column)) all_columns.push_back(column);
    }
  }
  std::vector<std::string> selects;
  for (const WrittenTable& table : tables) {
    std::vector<std::string> list;
    list.reserve(all_columns.size());
    for (const std::string& column : all_columns) {
      list.push_back((has(table.columns, column) ? "" : "NULL AS ") + sql_name(column));
    }
    selects.push_back(fmt::format("SELECT {} FROM {}",
                                  table.columns == all_columns ? "*" : join(list, ", "),
                                  sql_name(table.name)));
  }
  database_.execute(fmt::format("CREATE VIEW {} AS {}", sql_name(name), union_of(selects)));
}

void RocpdWriter::commit() {
  database_.execute("BEGIN");
  for (const auto& [name, tables] : tables_) create_union_view(name, tables);
  views_.create(database_);
  set_schema_aside();
  if (database_.has_table("sqlite_sequence")) {
    database_.execute("INSERT INTO main.sqlite_sequence SELECT * FROM sequence_aside");
  }
  database_.execute(
      "PRAGMA writable_schema = ON; "
      "INSERT INTO main.sqlite_master SELECT * FROM schema_aside; COMMIT");
  file_.commit();
}

void write_rocpd(std::span<const ProcessTrace> traces, const std::string& path) {
  RocpdWriter writer(path);
  writer.add(traces);
  writer.commit();
}

}  // namespace waveprof::formats
