#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/rocpd/sql_table.h"
#include "trace/names.h"

namespace waveprof::trace {

struct SqlColumn {
  std::string name;
  std::string type;  // as in CREATE TABLE
};

// The content of a table that SQL reads where it is. Text in its cells lasts as long as it does.
class TableRows {
 public:
  virtual ~TableRows() = default;

  virtual std::vector<SqlColumn> columns() = 0;
  virtual size_t size() = 0;
  virtual SqlValue cell(size_t row, size_t column) = 0;

  // A table may have one or two columns that tell its rows apart, and a way to find a row by those
  // that needs no index.
  virtual std::vector<size_t> key_columns() { return {}; }
  virtual std::optional<size_t> find(std::span<const SqlValue> /*key*/) { return std::nullopt; }
};

// Called when a statement first names the table.
using TableMaker = std::function<std::shared_ptr<TableRows>()>;

// The row with this id, in a table whose ids grow from row to row.
std::optional<size_t> find_id(TableRows& rows, size_t id_column, const SqlValue& id);

// A table that an SqlTable declares. If its first column is called id, that grows from row to row.
template <class Context>
class DeclaredRows : public TableRows {
 public:
  DeclaredRows(const SqlTable<Context>& table, Context& context)
      : table_(table), context_(context) {}

  std::vector<SqlColumn> columns() override {
    std::vector<SqlColumn> columns;
    columns.reserve(table_.columns.size());
    for (const auto& column : table_.columns) {
      columns.push_back({std::string(column.name), std::string(column.type)});
    }
    return columns;
  }
  size_t size() override { return table_.row_count(context_); }
  SqlValue cell(size_t row, size_t column) override {
    return table_.columns[column].of(context_, row);
  }
  std::vector<size_t> key_columns() override {
    return table_.columns[0].name == "id" ? std::vector<size_t>{0} : std::vector<size_t>{};
  }
  std::optional<size_t> find(std::span<const SqlValue> key) override {
    return find_id(*this, 0, key[0]);
  }

 private:
  const SqlTable<Context>& table_;
  Context& context_;
};

}  // namespace waveprof::trace
