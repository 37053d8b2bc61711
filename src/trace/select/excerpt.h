// Gives selected rows a catalog of their own, without the processes and threads that were left out.
// Whatever comes after it then sees a recording that never had those.
#pragma once

#include <functional>
#include <vector>

#include "model/schema.h"
#include "trace/names.h"

namespace waveprof::trace {

class Excerpt : public Sink {
 public:
  using LeftOut = std::function<bool(Table table, uint32_t id)>;  // asked of catalog rows

  // Rows come with the ids of `whole`, and go to `next` with those of `part`.
  // Processes' lives are cut to the times from `start` to `end`.
  Excerpt(const Catalog& whole, Catalog& part, Sink& next, LeftOut is_left_out, Time start,
          Time end);

  bool wants(Table table) const override { return next_.wants(table); }
  void on_rows(Table table, const std::byte* rows, size_t count) override;
  // After the last row.
  void finish();

 private:
  void copy_new_catalog_rows();
  uint32_t copy_catalog_row(const TableSchema& schema, uint32_t id);
  bool translate(const TableSchema& schema, std::byte* row) const;

  const Catalog& whole_;
  Catalog& part_;
  Sink& next_;
  LeftOut is_left_out_;
  Time start_;
  Time end_;
  std::vector<uint32_t> ids_[kCatalogTableCount];  // in `part_`, by those in `whole_`; 0: left out
  std::vector<std::byte> rows_;
};

}  // namespace waveprof::trace
