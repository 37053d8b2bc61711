#include "trace/sql/query.h"

#include <sqlite3.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/rocpd/merge.h"
#include "formats/rocpd/reader.h"
#include "formats/rocpd/schema.h"

namespace waveprof::trace {
namespace {

// A second, writable attachment would be a way to change an input.
int forbid_attaching(void*, int action, const char*, const char*, const char*, const char*) {
  return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

// Without the blanks, semicolons and comments in front of the first statement.
std::string_view from_first_word(std::string_view sql) {
  for (;;) {
    sql.remove_prefix(std::min(sql.find_first_not_of(" \t\r\n;"), sql.size()));
    if (!sql.starts_with("--") && !sql.starts_with("/*")) return sql;
    const std::string_view closing = sql[0] == '-' ? "\n" : "*/";
    const size_t end = sql.find(closing, 2);
    if (end == std::string_view::npos) return {};
    sql.remove_prefix(end + closing.size());
  }
}

bool creates_table_or_view(std::string_view sql) {
  const std::string start = to_upper(sql.substr(0, 64));
  const std::vector<std::string_view> words = split(start, " \t\r\n");
  return words.size() > 1 && words[0] == "CREATE" && (words[1] == "TABLE" || words[1] == "VIEW");
}

// One rocpd file is queried in place.
std::string database_of(Recording& recording, const std::string& folder) {
  const Input& first = recording.files()[0];
  if (recording.files().size() > 1 || first.kind != Input::Kind::kRocpd ||
      recording.selection().changes_anything()) {
    std::string path = join_path(folder, "query.db");
    merge_inputs(recording, path);
    return path;
  }
  const auto input = first.open_database();
  for (const std::string& suffix : process_suffixes(*input)) checked_guid(*input, suffix);
  return first.readable_path;
}

}  // namespace

void merge_inputs(Recording& recording, const std::string& path) {
  RocpdMerger merger(path);
  std::vector<Input> others;
  for (const Input& input : recording.files()) {
    if (input.kind == Input::Kind::kRocpd && !recording.selection().changes_anything()) {
      merger.add_database(input.readable_path, input.path);
    } else {
      others.push_back(input);
    }
  }
  if (!others.empty()) {
    Store store = Recording(Inputs(std::move(others)), recording.selection()).load();
    merger.add(split_by_process(store));
  }
  merger.commit();
}

Query::Query(Recording& recording)
    : database_(database_of(recording, folder_.path()), Database::Mode::kRead, "SQL") {
  sqlite3_set_authorizer(database_.handle(), forbid_attaching, nullptr);
}

void Query::start(std::string_view sql) {
  if (sql.find('\0') != std::string_view::npos) fail("SQL: expected text, found a NUL byte");
  if (!sql.empty() && from_first_word(sql).empty()) warn("SQL: there is nothing but comments");
  for (sql = from_first_word(sql); !sql.empty(); sql = from_first_word(sql)) {
    // A statement may use what the one before it creates, so that runs before this is parsed.
    while (statement_ && statement_->next()) continue;
    if (creates_table_or_view(sql)) {
      constexpr std::string_view kCreateTemp = "CREATE TEMP";
      sql.remove_prefix(std::string_view("CREATE").size());
      prepare(std::string(kCreateTemp).append(sql));
      sql.remove_prefix(statement_->length() - kCreateTemp.size());
    } else {
      prepare(sql);
      sql.remove_prefix(statement_->length());
    }
  }
}

void Query::prepare(std::string_view sql) {
  try {
    statement_.emplace(database_, sql);
  } catch (const Error& error) {
    if (!std::string_view(error.what()).starts_with("SQL: no such table")) throw;
    std::vector<std::string> views;
    Statement names(database_,
                    "SELECT name FROM sqlite_master WHERE type = 'view' "
                    "AND name NOT GLOB 'rocpd_*' ORDER BY name");
    while (names.next()) views.emplace_back(names.text(0));
    fail("{}\nThe views are {}", error.what(), join(views, ", "));
  }
}

std::vector<std::string> Query::columns() const {
  std::vector<std::string> names(statement_ ? statement_->column_count() : 0);
  for (size_t i = 0; i < names.size(); ++i) names[i] = statement_->column_name(i);
  return names;
}

bool Query::next_row(ResultRow& row) {
  if (!statement_ || !statement_->next()) {
    statement_.reset();
    return false;
  }
  row.assign(statement_->column_count(), {});
  for (size_t i = 0; i < row.size(); ++i) {
    const Statement::Type type = statement_->type(i);
    if (type == Statement::Type::kInteger) row[i] = statement_->integer(i);
    if (type == Statement::Type::kReal) row[i] = statement_->real(i);
    if (type == Statement::Type::kText) row[i] = std::string(statement_->text(i));
    // SQLite's integers are signed, and this is the one column that often has its top bit set.
    if (type == Statement::Type::kInteger && statement_->column_name(i) == "exec_mask") {
      row[i] = static_cast<uint64_t>(statement_->integer(i));
    }
  }
  return true;
}

}  // namespace waveprof::trace
