#include "capture/id_map.h"

namespace waveprof::capture {

IdMap::IdMap(model::Catalog& catalog) : catalog_(catalog) {
  for (std::vector<uint32_t>& ids : tables_) ids.push_back(0);
}

void IdMap::set(model::Table table, uint32_t local, uint32_t global) {
  std::vector<uint32_t>& ids = tables_[model::index_of(table)];
  if (local == 0 || local > ++highest_plausible_) return;
  if (local >= ids.size()) ids.resize(local + size_t{1});
  ids[local] = global;
}

void IdMap::translate(const model::Column& column, std::byte* rows, size_t count,
                      size_t row_bytes) {
  if (column.type != model::Column::Type::kId) return;
  const std::span<const uint32_t> ids = tables_[model::index_of(column.target)];
  std::byte* field = rows + column.offset;
  for (size_t i = 0; i < count; ++i, field += row_bytes) {
    auto& id = *reinterpret_cast<uint32_t*>(field);
    id = id < ids.size() ? ids[id] : undefined();
  }
}

void IdMap::translate(const model::TableSchema& schema, std::byte* rows, size_t count) {
  for (const model::Column& column : schema.columns) {
    translate(column, rows, count, schema.row_bytes);
  }
}

uint32_t IdMap::undefined() {
  catalog_.count_loss("undefined_references");
  return 0;
}

}  // namespace waveprof::capture
