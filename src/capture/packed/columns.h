// Lays rows out so that they compress well: column by column, as differences from the row before,
// with the bytes of equal significance side by side. A column that never changes takes 9 bytes.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/id_map.h"
#include "model/schema.h"

namespace waveprof::capture {

void encode_columns(const model::TableSchema& schema, const std::byte* rows, size_t count,
                    std::string& bytes);

// The tables and columns of this version, as a part's first block holds them.
std::string describe_schemas();

// How a part stored one table, which may be with more or fewer columns than this version has.
class StoredTable {
 public:
  using OnRows = std::function<void(std::byte* rows, size_t count)>;

  // From a line of describe_schemas(); nothing for a table that this version does not know.
  static std::optional<StoredTable> parse(std::string_view line);

  const model::TableSchema& schema() const { return *schema_; }
  // Hands the rows over in pieces. If `bytes` are not `count` rows it gives none, and false.
  // Events have the catalog's ids, and `on_rows` may change only their times, since the columns
  // that never change are filled once. Other rows keep the part's ids.
  bool decode(std::string_view bytes, size_t count, IdMap& ids, const OnRows& on_rows) const;

 private:
  const model::TableSchema* schema_ = nullptr;
  std::vector<const model::Column*> columns_;  // null for one that this version does not know
};

}  // namespace waveprof::capture
