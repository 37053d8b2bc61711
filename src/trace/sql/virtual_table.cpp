#include "trace/sql/virtual_table.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <deque>
#include <map>

#include "base/text.h"
#include "trace/sql/hash_index.h"

namespace waveprof::trace {
namespace {

// How a column compares with a value, which SQLite tells from words in the name of its type.
enum class Affinity { kNone, kText, kNumeric };

Affinity affinity_of(const SqlColumn& column) {
  const std::string type = to_upper(column.type);
  const auto has = [&](std::string_view word) { return type.find(word) != std::string::npos; };
  if (has("INT")) return Affinity::kNumeric;
  if (has("CHAR") || has("CLOB") || has("TEXT")) return Affinity::kText;
  return type.empty() || has("BLOB") ? Affinity::kNone : Affinity::kNumeric;
}

// A way to get the rows that have given values in some columns.
struct Lookup {
  std::vector<size_t> columns;
  std::vector<bool> matches_null;  // for each: whether it is compared with IS, and not with =
  std::optional<HashIndex> index;  // none if the columns are the table's key
  bool was_used = false;
};

// The number that SQLite keeps for a plan is this, or the position of a Lookup.
constexpr int kScan = -1;

struct VirtualTable : sqlite3_vtab {
  std::shared_ptr<TableRows> rows;
  std::vector<Affinity> affinities;
  std::optional<std::vector<size_t>> key;
  std::deque<Lookup> lookups;
};

struct Cursor : sqlite3_vtab_cursor {
  VirtualTable& table() const { return *static_cast<VirtualTable*>(pVtab); }

  size_t row = 0;
  size_t end = 0;
  const HashIndex* index = nullptr;  // leads to the next row, if that is not just the next
  std::vector<SqlValue> values;
};

// An exception must not pass through SQLite.
int reporting_to(char*& message, const auto& work) {
  try {
    work();
    return SQLITE_OK;
  } catch (const std::exception& error) {
    sqlite3_free(message);
    message = sqlite3_mprintf("%s", error.what());
    return SQLITE_ERROR;
  }
}

int connect(sqlite3* database, void* make_rows, int /*count*/, const char* const* /*arguments*/,
            sqlite3_vtab** result, char** message) {
  return reporting_to(*message, [&] {
    auto table = std::make_unique<VirtualTable>();
    table->rows = (*static_cast<TableMaker*>(make_rows))();
    std::vector<std::string> definitions;
    for (const SqlColumn& column : table->rows->columns()) {
      definitions.push_back(fmt::format("{} {}", sql_name(column.name), column.type));
      table->affinities.push_back(affinity_of(column));
    }
    const std::string layout = fmt::format("CREATE TABLE x ({})", join(definitions, ", "));
    if (sqlite3_declare_vtab(database, layout.c_str()) != SQLITE_OK) {
      throw std::runtime_error(sqlite3_errmsg(database));
    }
    sqlite3_vtab_config(database, SQLITE_VTAB_INNOCUOUS);
    *result = table.release();
  });
}

// The statement's comparisons that an index can answer: the position of one for each column.
std::map<size_t, int> equalities_of(sqlite3_index_info& plan) {
  std::map<size_t, int> equalities;
  for (int i = 0; i < plan.nConstraint; ++i) {
    const auto& constraint = plan.aConstraint[i];
    const bool is_equality =
        constraint.op == SQLITE_INDEX_CONSTRAINT_EQ || constraint.op == SQLITE_INDEX_CONSTRAINT_IS;
    if (constraint.usable == 0 || constraint.iColumn < 0 || !is_equality) continue;
    if (sqlite3_stricmp(sqlite3_vtab_collation(&plan, i), "BINARY") != 0) continue;
    equalities.emplace(constraint.iColumn, i);
  }
  return equalities;
}

int number_of(VirtualTable& table, Lookup wanted, bool by_key) {
  for (size_t i = 0; i < table.lookups.size(); ++i) {
    const Lookup& known = table.lookups[i];
    if (known.columns == wanted.columns && known.matches_null == wanted.matches_null) return i;
  }
  if (!by_key) wanted.index.emplace(*table.rows, wanted.columns);
  table.lookups.push_back(std::move(wanted));
  return static_cast<int>(table.lookups.size()) - 1;
}

// Costs are in rows of a scan.
void choose_plan(VirtualTable& table, sqlite3_index_info& plan) {
  const auto size = static_cast<double>(table.rows->size());
  const std::map<size_t, int> equalities = equalities_of(plan);
  if (equalities.empty()) {
    plan.idxNum = kScan;
    plan.estimatedRows = static_cast<int64_t>(size) + 1;
    plan.estimatedCost = size + 2;
    return;
  }
  if (!table.key) table.key = table.rows->key_columns();
  const auto is_given = [&](size_t column) { return equalities.contains(column); };
  const bool by_key =
      !table.key->empty() && std::all_of(table.key->begin(), table.key->end(), is_given);
  Lookup wanted;
  if (by_key) {
    wanted.columns = *table.key;
  } else {
    for (const auto& [column, constraint] : equalities) wanted.columns.push_back(column);
  }
  for (const size_t column : wanted.columns) {
    const int constraint = equalities.at(column);
    wanted.matches_null.push_back(plan.aConstraint[constraint].op == SQLITE_INDEX_CONSTRAINT_IS);
    plan.aConstraintUsage[constraint].argvIndex = static_cast<int>(wanted.matches_null.size());
    plan.aConstraintUsage[constraint].omit = by_key ? 1 : 0;
  }
  plan.idxNum = number_of(table, std::move(wanted), by_key);
  if (by_key) {
    // This also lets SQLite leave out the joins of a view whose columns are not asked for.
    plan.idxFlags = SQLITE_INDEX_SCAN_UNIQUE;
    plan.estimatedRows = 1;
    plan.estimatedCost = 1;
    return;
  }
  // An index has to be built, and jumps about in memory. Still it is never worse than a scan.
  constexpr double kCostOfIndexedRow = 8;
  const double found = table.lookups[plan.idxNum].index->rows_per_value();
  plan.estimatedRows = static_cast<int64_t>(found);
  plan.estimatedCost = std::min(found * kCostOfIndexedRow, size + 1);
}

// A whole number comes as an integer.
SqlValue value_of(sqlite3_value* value, int type) {
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return sqlite3_value_int64(value);
  if (type == SQLITE_FLOAT) {
    const double real = sqlite3_value_double(value);
    const int64_t whole = sqlite3_value_int64(value);
    return static_cast<double>(whole) == real && whole != INT64_MAX ? SqlValue(whole) : real;
  }
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return std::string_view(text, sqlite3_value_bytes(value));
}

void start(Cursor& cursor, int plan, sqlite3_value** arguments) {
  VirtualTable& table = cursor.table();
  cursor.row = 0;
  cursor.end = table.rows->size();
  cursor.index = nullptr;
  if (plan == kScan) return;

  Lookup& lookup = table.lookups[plan];
  bool may_be_converted = false;
  cursor.values.clear();
  for (size_t i = 0; i < lookup.columns.size(); ++i) {
    const Affinity affinity = table.affinities[lookup.columns[i]];
    const int type = affinity == Affinity::kNumeric ? sqlite3_value_numeric_type(arguments[i])
                                                    : sqlite3_value_type(arguments[i]);
    if (type == SQLITE_NULL && !lookup.matches_null[i]) {
      cursor.end = 0;
      return;
    }
    // Whether the text '05' equals 5 depends on where the 5 comes from, which only SQLite knows.
    const bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
    may_be_converted = may_be_converted || (is_number && affinity == Affinity::kText);
    cursor.values.push_back(value_of(arguments[i], type));
  }
  if (!lookup.index) {
    const std::optional<size_t> row = table.rows->find(cursor.values);
    cursor.row = row.value_or(0);
    cursor.end = row ? *row + 1 : 0;
  } else if (std::exchange(lookup.was_used, true) && !may_be_converted) {
    // The first look-up is a scan, since a WHERE that is applied once is quicker without an index.
    cursor.index = &*lookup.index;
    cursor.row = lookup.index->first(cursor.values);
  }
}

void give(sqlite3_context* result, const SqlValue& value) {
  switch (value.type()) {
    case SqlValue::Type::kNull:
      return sqlite3_result_null(result);
    case SqlValue::Type::kInteger:
      return sqlite3_result_int64(result, value.integer());
    case SqlValue::Type::kReal:
      return sqlite3_result_double(result, value.real());
    case SqlValue::Type::kText:
      return sqlite3_result_text64(result, value.text().begin(), value.text().size(), SQLITE_STATIC,
                                   SQLITE_UTF8);
  }
}

Cursor& as_cursor(sqlite3_vtab_cursor* cursor) {
  return *static_cast<Cursor*>(cursor);
}

// Without xCreate, the module's name is itself a table.
sqlite3_module make_module() {
  sqlite3_module module{};
  module.xConnect = connect;
  module.xDisconnect = [](sqlite3_vtab* table) {
    delete static_cast<VirtualTable*>(table);
    return SQLITE_OK;
  };
  module.xBestIndex = [](sqlite3_vtab* table, sqlite3_index_info* plan) {
    return reporting_to(table->zErrMsg,
                        [&] { choose_plan(*static_cast<VirtualTable*>(table), *plan); });
  };
  module.xOpen = [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
    return reporting_to(table->zErrMsg, [&] { *cursor = new Cursor(); });
  };
  module.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete &as_cursor(cursor);
    return SQLITE_OK;
  };
  module.xFilter = [](sqlite3_vtab_cursor* cursor, int plan, const char* /*plan_text*/,
                      int /*count*/, sqlite3_value** arguments) {
    return reporting_to(cursor->pVtab->zErrMsg, [&] { start(as_cursor(cursor), plan, arguments); });
  };
  module.xNext = [](sqlite3_vtab_cursor* base) {
    Cursor& cursor = as_cursor(base);
    cursor.row = cursor.index != nullptr ? cursor.index->next(cursor.row) : cursor.row + 1;
    return SQLITE_OK;
  };
  module.xEof = [](sqlite3_vtab_cursor* cursor) {
    return as_cursor(cursor).row >= as_cursor(cursor).end ? 1 : 0;
  };
  module.xColumn = [](sqlite3_vtab_cursor* base, sqlite3_context* result, int column) {
    const Cursor& cursor = as_cursor(base);
    return reporting_to(base->pVtab->zErrMsg,
                        [&] { give(result, cursor.table().rows->cell(cursor.row, column)); });
  };
  module.xRowid = [](sqlite3_vtab_cursor* cursor, sqlite3_int64* rowid) {
    *rowid = static_cast<sqlite3_int64>(as_cursor(cursor).row) + 1;
    return SQLITE_OK;
  };
  return module;
}

}  // namespace

void add_virtual_table(Database& database, const std::string& name, TableMaker make_rows) {
  static const sqlite3_module module = make_module();
  const auto destroy = [](void* maker) { delete static_cast<TableMaker*>(maker); };
  if (sqlite3_create_module_v2(database.handle(), name.c_str(), &module,
                               new TableMaker(std::move(make_rows)), destroy) != SQLITE_OK) {
    database.fail_with_last_error();
  }
}

}  // namespace waveprof::trace
