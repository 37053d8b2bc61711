#include "formats/rocpd/query.h"

#include <sqlite3.h>

#include "base/error.h"
#include "formats/rocpd/merge.h"
#include "formats/rocpd/reader.h"
#include "formats/rocpd/schema.h"

namespace waveprof::formats {
namespace {

// A second, writable attachment would be a way to change an input.
int forbid_attaching(void*, int action, const char*, const char*, const char*, const char*) {
  return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

// Whether only blanks, semicolons and comments are left.
bool is_blank(std::string_view sql) {
  const size_t start = sql.find_first_not_of(" \t\r\n;");
  if (start == std::string_view::npos || sql[start] == '\0') return true;
  sql.remove_prefix(start);
  if (!sql.starts_with("--") && !sql.starts_with("/*")) return false;
  const std::string_view closing = sql[0] == '-' ? "\n" : "*/";
  const size_t end = sql.find(closing, 2);
  return end == std::string_view::npos || is_blank(sql.substr(end + closing.size()));
}

}  // namespace

void merge_inputs(Inputs& inputs, const Selection& selection, const std::string& path) {
  RocpdMerger merger(path);
  std::vector<Input> others;
  for (const Input& input : inputs.files()) {
    if (input.kind == Input::Kind::kRocpd && !selection.changes_anything()) {
      merger.add_database(input.readable_path, input.path);
    } else {
      others.push_back(input);
    }
  }
  if (!others.empty()) {
    Inputs rest(std::move(others));
    Trace trace;
    SelectedSource(rest, selection).read(trace.catalog, trace);
    merger.add(split_by_process(trace));
  }
  merger.commit();
}

Query::Query(Inputs& inputs, const Selection& selection)
    : database_("", Database::Mode::kWrite, "SQL") {
  const Input& first = inputs.files()[0];
  std::string path = first.readable_path;
  if (inputs.files().size() == 1 && first.kind == Input::Kind::kRocpd &&
      !selection.changes_anything()) {
    const Database input(path, Database::Mode::kRead, first.path);
    for (const std::string& suffix : process_suffixes(input)) checked_guid(input, suffix);
  } else {
    path = join_path(folder_.path(), "query.db");
    merge_inputs(inputs, selection, path);
  }
  database_.attach_read_only(path, "trace");
  sqlite3_set_authorizer(database_.handle(), forbid_attaching, nullptr);
}

void Query::start(std::string_view sql) {
  while (!is_blank(sql)) {
    // A statement may use what the one before it creates, so that runs before this is parsed.
    while (statement_ && statement_->next()) continue;
    statement_.emplace(database_, sql);
    sql.remove_prefix(statement_->length());
  }
}

std::vector<std::string> Query::columns() const {
  std::vector<std::string> names(statement_ ? statement_->column_count() : 0);
  for (size_t i = 0; i < names.size(); ++i) names[i] = statement_->column_name(i);
  return names;
}

bool Query::next_row(ResultTable::Row& row) {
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

}  // namespace waveprof::formats
