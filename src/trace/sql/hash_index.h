// SQLite makes an index for a join only on its own tables. Without one, a join of two virtual
// tables would compare every row with every other, so they bring this one.
#pragma once

#include "base/spill_vector.h"
#include "trace/sql/table_rows.h"

namespace waveprof::trace {

// Finds the rows that may have given values in some columns. A few others come with them, which
// SQLite drops as it checks the values again.
class HashIndex {
 public:
  static constexpr size_t kNoRow = UINT32_MAX;

  HashIndex(TableRows& rows, std::vector<size_t> columns)
      : rows_(rows), columns_(std::move(columns)) {}

  // How many rows one look-up gives on average. It is estimated from a sample, so that SQLite can
  // choose the order of a join before any index is built.
  double rows_per_value();

  // These give rows in the table's order. The first call of first() builds the index.
  size_t first(std::span<const SqlValue> values);
  size_t next(size_t row) const { return skip_to(entries_[row].hash, entries_[row].next); }

 private:
  struct Entry {
    uint32_t hash;
    uint32_t next;  // in the same bucket
  };

  uint64_t hash_of_row(size_t row);
  size_t skip_to(uint32_t hash, size_t row) const;
  void build();

  TableRows& rows_;
  std::vector<size_t> columns_;
  std::optional<double> rows_per_value_;
  SpillVector<uint32_t> buckets_;
  SpillVector<Entry> entries_;
};

}  // namespace waveprof::trace
