#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "capture/packed/layout.h"
#include "model/sink.h"

struct ZSTD_CCtx_s;

namespace waveprof::capture {

// Writes rows that are linked already as a finished part. Catalog rows go out before the events
// that name them, so a part that is cut short can be read up to the cut.
class PackedWriter : public model::Sink {
 public:
  using Output = std::function<void(std::string_view)>;

  PackedWriter(const model::Catalog& catalog, Output output);

  void on_rows(model::Table table, const std::byte* rows, size_t count) override;
  // Writes the events that wait for their block to fill.
  void flush();
  void finish();
  // As finish(), but leaves the losses to the part that begin_next_part() then starts.
  void finish_early();
  void begin_next_part();

 private:
  void write_ending(bool is_last);
  void write_new_catalog_rows();
  void write_new_strings();
  void write_rows(model::Table table, const std::byte* rows, size_t count, uint32_t first_id);
  void write_events(model::Table table, std::vector<std::byte>& rows);
  void write_block(BlockKind kind, uint32_t first_id, size_t rows, std::string_view content);

  const model::Catalog& catalog_;
  Output output_;
  std::shared_ptr<ZSTD_CCtx_s> compressor_;
  std::vector<uint32_t> written_rows_;  // of each catalog table
  std::map<model::Table, std::vector<std::byte>> waiting_;
  std::string plain_;
  std::string block_;
};

}  // namespace waveprof::capture
