#pragma once

#include <cstddef>
#include <vector>

#include "model/catalog.h"
#include "model/schema.h"

namespace waveprof::capture {

// Each part numbers its rows from 1. This turns a part's ids into those of the reader's catalog.
class IdMap {
 public:
  explicit IdMap(model::Catalog& catalog);

  // An id far beyond the known ones can only be damage, and is ignored.
  void set(model::Table table, uint32_t local, uint32_t global);

  bool has(model::Table table, uint64_t local) const {
    return local < tables_[model::index_of(table)].size();
  }

  // An id that was never defined becomes "none", and is counted.
  uint32_t find(model::Table table, uint64_t local) {
    const std::vector<uint32_t>& ids = tables_[model::index_of(table)];
    return local < ids.size() ? ids[local] : undefined();
  }

  model::StringId string(uint64_t local) {
    return model::StringId{find(model::Table::kStrings, local)};
  }

  void translate(const model::Column& column, std::byte* rows, size_t count, size_t row_bytes);
  void translate(const model::TableSchema& schema, std::byte* rows, size_t count);

 private:
  uint32_t undefined();

  model::Catalog& catalog_;
  std::vector<uint32_t> tables_[model::kCatalogTableCount];
  // Grows by one with each row, so that the tables stay in proportion to what was read.
  uint64_t highest_plausible_ = 1 << 22;
};

}  // namespace waveprof::capture
