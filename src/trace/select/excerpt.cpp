#include "trace/select/excerpt.h"

#include <algorithm>

namespace waveprof::trace {

constexpr size_t kBatchRows = 2048;

Excerpt::Excerpt(const Catalog& whole, Catalog& part, Sink& next, LeftOut is_left_out, Time start,
                 Time end)
    : whole_(whole),
      part_(part),
      next_(next),
      is_left_out_(std::move(is_left_out)),
      start_(start),
      end_(end) {
  for (std::vector<uint32_t>& ids : ids_) ids.push_back(0);
}

// Returns false if the row names one that was left out.
bool Excerpt::translate(const TableSchema& schema, std::byte* row) const {
  bool is_whole = true;
  for (const Column& column : schema.columns) {
    if (column.type != Column::Type::kId || column.load(row) == 0) continue;
    const uint32_t id = ids_[index_of(column.target)][column.load(row)];
    column.store(row, id);
    is_whole &= id != 0;
  }
  return is_whole;
}

uint32_t Excerpt::copy_catalog_row(const TableSchema& schema, uint32_t id) {
  const std::byte* const first = whole_.row_bytes(schema.table) + size_t{id} * schema.row_bytes;
  rows_.assign(first, first + schema.row_bytes);
  if (is_left_out_(schema.table, id) || !translate(schema, rows_.data())) return 0;
  if (schema.table == Table::kProcesses) {
    auto& process = *reinterpret_cast<Process*>(rows_.data());
    for (Time* time : {&process.start, &process.end}) {
      if (*time != 0) *time = std::clamp(*time, start_, end_);
    }
  }
  return part_.add_row(schema.table, rows_.data());
}

void Excerpt::copy_new_catalog_rows() {
  std::vector<uint32_t>& strings = ids_[index_of(Table::kStrings)];
  for (uint32_t id = strings.size(); id < whole_.row_count(Table::kStrings); ++id) {
    strings.push_back(index_of(part_.intern(whole_[StringId{id}])));
  }
  for (const TableSchema& schema : schemas()) {
    if (!schema.in_catalog()) break;
    std::vector<uint32_t>& ids = ids_[index_of(schema.table)];
    const uint32_t count = whole_.row_count(schema.table);
    while (ids.size() < count) ids.push_back(copy_catalog_row(schema, ids.size()));
  }
}

void Excerpt::on_rows(Table table, const std::byte* rows, size_t count) {
  if (!next_.wants(table)) return;
  copy_new_catalog_rows();
  const TableSchema& schema = *find_schema(table);
  // A store hands over a whole table at once, which is too much to copy.
  for (size_t batch = 0; count > 0; count -= batch, rows += batch * schema.row_bytes) {
    batch = std::min(count, kBatchRows);
    rows_.assign(rows, rows + batch * schema.row_bytes);
    for (size_t i = 0; i < batch; ++i) translate(schema, &rows_[i * schema.row_bytes]);
    next_.on_rows(table, rows_.data(), batch);
  }
}

void Excerpt::finish() {
  copy_new_catalog_rows();
  // Rows with more than a key may have gained fields since they were copied.
  for (const TableSchema& schema : schemas()) {
    if (!schema.in_catalog() || schema.key_bytes == schema.row_bytes) continue;
    for (uint32_t id = 1; id < whole_.row_count(schema.table); ++id) copy_catalog_row(schema, id);
  }
  for (const std::string& note : whole_.notes()) part_.add_note(note);
  if (!whole_.complete()) part_.mark_incomplete();
}

}  // namespace waveprof::trace
