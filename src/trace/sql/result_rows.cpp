#include "trace/sql/result_rows.h"

#include <unordered_set>

namespace waveprof::trace {
namespace {

const char* sql_type(ResultColumn::Type type) {
  if (type == ResultColumn::Type::kReal) return "REAL";
  const bool is_whole = type == ResultColumn::Type::kInteger || type == ResultColumn::Type::kFlag;
  return is_whole ? "INTEGER" : "TEXT";
}

class ResultRows : public TableRows {
 public:
  explicit ResultRows(ResultTable table)
      : table_(std::move(table)), columns_(table_.keyed_columns()) {}

  std::vector<SqlColumn> columns() override {
    std::vector<SqlColumn> columns;
    columns.reserve(columns_.size());
    for (const ResultColumn* column : columns_) {
      columns.push_back({column->key, sql_type(column->type)});
    }
    return columns;
  }

  size_t size() override { return table_.row_count; }

  SqlValue cell(size_t row, size_t column) override {
    Cell cell = columns_[column]->cell(row);
    if (const auto* number = std::get_if<int64_t>(&cell)) return *number;
    if (const auto* number = std::get_if<uint64_t>(&cell)) return *number;
    if (const auto* number = std::get_if<double>(&cell)) return *number;
    auto* text = std::get_if<std::string>(&cell);
    return text == nullptr ? SqlValue() : std::string_view(*texts_.insert(std::move(*text)).first);
  }

  std::vector<size_t> key_columns() override {
    return columns_[0]->key == "id" ? std::vector<size_t>{0} : std::vector<size_t>{};
  }

  std::optional<size_t> find(std::span<const SqlValue> key) override {
    return find_id(*this, 0, key[0]);
  }

 private:
  ResultTable table_;
  std::vector<const ResultColumn*> columns_;
  std::unordered_set<std::string> texts_;  // a cell does not own its text
};

}  // namespace

std::shared_ptr<TableRows> result_rows(ResultTable table) {
  return std::make_shared<ResultRows>(std::move(table));
}

}  // namespace waveprof::trace
