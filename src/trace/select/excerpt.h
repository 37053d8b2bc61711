// Gives selected rows a catalog of their own, without the processes and threads that were left out.
// Whatever comes after it then sees a recording that never had those.
#pragma once

#include <vector>

#include "model/schema.h"
#include "trace/select/owners.h"

namespace waveprof::trace {

class Excerpt : public Sink {
 public:
  // Rows come with the ids of `whole`, and go to `next` with those of `part`. `owners` may be null.
  // Processes' lives are cut to the times from `start` to `end`.
  Excerpt(const Catalog& whole, Catalog& part, Sink& next, const OwnerRule* owners, Time start,
          Time end);

  bool wants(Table table) const override { return next_.wants(table); }
  void on_rows(Table table, const std::byte* rows, size_t count) override;
  // After the last row.
  void finish();

 private:
  void copy_new_catalog_rows();
  uint32_t copy_catalog_row(const TableSchema& schema, uint32_t id);
  bool is_left_out(Table table, uint32_t id) const;
  bool translate(const TableSchema& schema, std::byte* row) const;

  const Catalog& whole_;
  Catalog& part_;
  Sink& next_;
  const OwnerRule* owners_;
  Time start_;
  Time end_;
  std::vector<uint32_t> ids_[kCatalogTableCount];  // in `part_`, by those in `whole_`; 0: left out
  std::vector<std::byte> rows_;
};

}  // namespace waveprof::trace
