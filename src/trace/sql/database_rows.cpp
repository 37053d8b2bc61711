#include "trace/sql/database_rows.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/spill_vector.h"
#include "base/text.h"

namespace waveprof::trace {
namespace {

class DatabaseRows : public TableRows {
 public:
  DatabaseRows(DatabaseOpener open, std::string table)
      : open_(std::move(open)), table_(std::move(table)) {
    const std::shared_ptr<const Database> database = open_();
    Statement columns(*database, fmt::format("PRAGMA table_info({})", sql_name(table_)));
    constexpr int kName = 1;
    constexpr int kType = 2;
    constexpr int kPlaceInKey = 5;
    while (columns.next()) {
      if (columns.integer(kPlaceInKey) != 0) key_.push_back(columns_.size());
      columns_.push_back({std::string(columns.text(kName)), sql_text(columns.text(kType))});
    }
    // Only such a key is sure to hold nothing but integers.
    if (key_.size() != 1 || to_upper(columns_[key_[0]].type) != "'INTEGER'") key_.clear();
    cells_.resize(columns_.size());
    Statement count(*database, "SELECT count(*) FROM " + sql_name(table_));
    size_ = count.next() ? count.integer(0) : 0;
  }

  std::vector<SqlColumn> columns() override { return columns_; }
  size_t size() override { return size_; }

  SqlValue cell(size_t row, size_t column) override {
    if (cells_[column].empty()) read_column(column);
    const SpillVector<SqlValue>& cells = cells_[column];
    return cells[std::min(row, cells.size() - 1)];
  }

  std::vector<size_t> key_columns() override { return key_; }
  std::optional<size_t> find(std::span<const SqlValue> key) override {
    return find_id(*this, key_[0], key[0]);
  }

 private:
  SqlValue value_of(const Statement& row) {
    switch (row.type(0)) {
      case Statement::Type::kInteger:
        return row.integer(0);
      case Statement::Type::kReal:
        return row.real(0);
      case Statement::Type::kText:
        return texts_[texts_.intern(row.text(0))];
      default:
        return {};
    }
  }

  void read_column(size_t column) {
    const std::shared_ptr<const Database> database = open_();
    // Rows come in the table's own order then, whichever column is asked for.
    Statement rows(*database, fmt::format("SELECT {} FROM {} NOT INDEXED",
                                          sql_name(columns_[column].name), sql_name(table_)));
    SpillVector<SqlValue> cells;
    size_t count = 0;
    for (; rows.next(); ++count) {
      const SqlValue value = value_of(rows);
      if (!cells.empty() && is_same(value, cells.back())) continue;
      while (cells.size() < count) cells.push_back(SqlValue(cells.back()));
      cells.push_back(value);
    }
    if (count != size_) fail("{} changed while it was read", database->name());
    cells_[column] = std::move(cells);
  }

  static bool is_same(const SqlValue& a, const SqlValue& b) {
    if (a.type() != b.type()) return false;
    if (a.type() == SqlValue::Type::kText) return a.text() == b.text();
    return a.type() == SqlValue::Type::kReal ? a.real() == b.real() : a.integer() == b.integer();
  }

  DatabaseOpener open_;
  std::string table_;
  std::vector<SqlColumn> columns_;
  std::vector<size_t> key_;
  size_t size_ = 0;
  // By column. The last cell stands for all after it, since many columns hold one value throughout.
  std::vector<SpillVector<SqlValue>> cells_;
  Catalog texts_;
};

}  // namespace

std::shared_ptr<TableRows> database_rows(DatabaseOpener open, std::string table) {
  return std::make_shared<DatabaseRows>(std::move(open), std::move(table));
}

}  // namespace waveprof::trace
