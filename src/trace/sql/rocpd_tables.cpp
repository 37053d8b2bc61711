#include "trace/sql/rocpd_tables.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/rocpd/tables.h"
#include "trace/sql/union_rows.h"
#include "trace/sql/view_rows.h"
#include "trace/sql/virtual_table.h"

namespace waveprof::trace {
namespace {

// A table's rows go by this name, and the usual name is a view of them, as in a database. The data
// views go past that view, which SQLite would copy in full for each LEFT JOIN.
constexpr std::string_view kRowsPrefix = "rows_of_";

// A job may have more ranks than a process has descriptors.
size_t most_open_databases() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return std::min<size_t>(files.rlim_cur / 2, 2048);
}

}  // namespace

bool RocpdTables::is_new(const std::string& guid) {
  if (guids_.insert(guid).second) return true;
  ++repeat_count_;
  return false;
}

void RocpdTables::add_database(const Input& input) {
  std::shared_ptr<const Database> database = input.open_database();
  DatabaseOpener open = [&input] { return input.open_database(); };
  if (databases_.size() < most_open_databases()) {
    Statement(*database, "PRAGMA cache_size = 8").run();  // each page is read once for a column
    open = [database] { return database; };
  }
  for (const StoredProcess& process : stored_processes(*database)) {
    if (!is_new(process.guid)) continue;
    for (const StoredProcess::Table& table : process.tables) {
      const auto make_rows = [open, name = table.name + process.suffix] {
        return database_rows(open, name);
      };
      parts_[table.name].push_back({process.suffix, make_rows});
    }
  }
  views_.add_those_of(*database);
  databases_.push_back(open);
}

void RocpdTables::add(std::span<const ProcessTrace> traces) {
  const std::vector<std::string> guids = distinct_guids(traces);
  for (size_t i = 0; i < traces.size(); ++i) {
    if (!is_new(guids[i])) continue;
    ProcessRows& process = processes_.emplace_back(traces[i], guids[i], i == 0);
    for (const RocpdTable& table : rocpd_tables()) {
      const auto make_rows = [&table, &process] {
        return std::make_shared<DeclaredRows<ProcessRows>>(table, process);
      };
      parts_[std::string(table.name)].push_back({process.suffix, make_rows});
    }
  }
}

std::shared_ptr<TableRows> RocpdTables::table(const std::string& name) {
  std::shared_ptr<TableRows>& known = tables_[name];
  if (known) return known;
  if (!parts_.contains(name)) fail("the inputs have no table {}", name);
  std::vector<std::shared_ptr<TableRows>> rows;
  for (const Part& part : parts_.at(name)) rows.push_back(part.make_rows());
  return known = union_rows(std::move(rows));
}

std::string RocpdTables::select_of(const DataView& view, Database& database) {
  std::string select = view.select();
  if (!view.references.empty()) {
    const std::string rows_name = fmt::format("{}{}", kRowsPrefix, view.name);
    add_virtual_table(database, rows_name, [this, view] {
      return view_rows(view, [&](std::string_view name) { return table(std::string(name)); });
    });
    select = over_view_rows(view, rows_name).select();
  }
  return replace_all(select, " rocpd_", fmt::format(" {}rocpd_", kRowsPrefix));
}

void RocpdTables::put_in(Database& database) {
  for (const auto& entry : parts_) {
    const std::string& name = entry.first;
    const std::string rows_name = std::string(kRowsPrefix) + name;
    add_virtual_table(database, rows_name, [this, name] { return table(name); });
    database.execute(
        fmt::format("CREATE VIEW {} AS SELECT * FROM {}", sql_name(name), sql_name(rows_name)));
  }
  views_.create(database, [&](const DataView& view) { return select_of(view, database); });
}

TableMaker RocpdTables::single_table(const std::string& name) const {
  for (const auto& [table, parts] : parts_) {
    if (!name.starts_with(table)) continue;
    for (const Part& part : parts) {
      if (name == table + part.suffix) return part.make_rows;
    }
  }
  for (const DatabaseOpener& open : databases_) {
    if (open()->has_table(name)) return [open, name] { return database_rows(open, name); };
  }
  return nullptr;
}

bool RocpdTables::put_one_in(Database& database, const std::string& name) {
  TableMaker make_rows = single_table(name);
  if (!make_rows || !single_tables_.insert(name).second) return false;
  add_virtual_table(database, name, std::move(make_rows));
  return true;
}

}  // namespace waveprof::trace
