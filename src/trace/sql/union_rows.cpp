#include "trace/sql/union_rows.h"

#include <algorithm>
#include <unordered_map>

namespace waveprof::trace {
namespace {

constexpr size_t kAbsent = SIZE_MAX;

class UnionRows : public TableRows {
 public:
  explicit UnionRows(std::vector<std::shared_ptr<TableRows>> parts) {
    for (std::shared_ptr<TableRows>& rows : parts) add(std::move(rows));
    for (Part& part : parts_) part.columns.resize(columns_.size(), kAbsent);
  }

  std::vector<SqlColumn> columns() override { return columns_; }
  size_t size() override { return size_; }

  SqlValue cell(size_t row, size_t column) override {
    if (row < current_->first_row || row >= current_->end_row) {
      const auto is_before = [&](const Part& part) { return part.end_row <= row; };
      current_ = &*std::partition_point(parts_.begin(), parts_.end(), is_before);
    }
    const size_t own = current_->columns[column];
    return own == kAbsent ? SqlValue() : current_->rows->cell(row - current_->first_row, own);
  }

  std::vector<size_t> key_columns() override {
    const size_t id = position_of("id");
    const size_t guid = position_of("guid");
    if (std::max(id, guid) == columns_.size()) return {};
    by_guid_.clear();
    for (Part& part : parts_) {
      const SqlValue own = cell(part.first_row, guid);
      const bool has_key = part.rows->key_columns() == std::vector{part.columns[id]};
      if (!has_key || own.type() != SqlValue::Type::kText) return {};
      part.guid = own.text();
      if (!by_guid_.emplace(part.guid, &part).second) return {};
    }
    return {id, guid};
  }

  std::optional<size_t> find(std::span<const SqlValue> key) override {
    if (key[1].type() != SqlValue::Type::kText) return std::nullopt;
    if (key[1].text() != current_->guid) {
      const auto found = by_guid_.find(key[1].text());
      if (found == by_guid_.end()) return std::nullopt;
      current_ = found->second;
    }
    if (current_ == &no_part_) return std::nullopt;
    const std::optional<size_t> row = current_->rows->find(key.first(1));
    return row ? std::optional(current_->first_row + *row) : std::nullopt;
  }

 private:
  struct Part {
    std::shared_ptr<TableRows> rows;
    size_t first_row = 0;
    size_t end_row = 0;
    std::vector<size_t> columns;  // its own for each of ours
    std::string_view guid;
  };

  size_t position_of(const std::string& name) const {
    const auto is_it = [&](const SqlColumn& column) { return column.name == name; };
    return std::find_if(columns_.begin(), columns_.end(), is_it) - columns_.begin();
  }

  void add(std::shared_ptr<TableRows> rows) {
    Part part{.first_row = size_, .end_row = size_ + rows->size()};
    size_t own = 0;
    for (const SqlColumn& column : rows->columns()) {
      const size_t position = position_of(column.name);
      if (position == columns_.size()) columns_.push_back(column);
      part.columns.resize(columns_.size(), kAbsent);
      part.columns[position] = own++;
    }
    if (part.end_row == size_) return;
    size_ = part.end_row;
    part.rows = std::move(rows);
    parts_.push_back(std::move(part));
  }

  std::vector<SqlColumn> columns_;
  std::vector<Part> parts_;  // those that have rows
  size_t size_ = 0;
  std::unordered_map<std::string_view, const Part*> by_guid_;
  Part no_part_;
  const Part* current_ = &no_part_;  // the next row is nearly always of the same process
};

}  // namespace

std::shared_ptr<TableRows> union_rows(std::vector<std::shared_ptr<TableRows>> parts) {
  return std::make_shared<UnionRows>(std::move(parts));
}

}  // namespace waveprof::trace
