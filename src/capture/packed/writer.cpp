#include "capture/packed/writer.h"

#include <zstd.h>

#include <algorithm>

#include "base/error.h"
#include "capture/packed/columns.h"
#include "capture/raw_layout.h"

namespace waveprof::capture {
namespace {

using model::index_of;
using model::Table;

constexpr size_t kStringBlockBytes = 4 << 20;
constexpr size_t kFewestRowsOfABlock = 2048;

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

void append_text(std::string& content, std::string_view text) {
  text = text.substr(0, kMaxTextBytes);
  content.append(bytes_of(static_cast<uint32_t>(text.size()))).append(text);
}

}  // namespace

PackedWriter::PackedWriter(const model::Catalog& catalog, Output output)
    : catalog_(catalog), output_(std::move(output)), compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
  begin_next_part();
}

void PackedWriter::begin_next_part() {
  written_rows_.assign(model::kCatalogTableCount, 1);
  output_(bytes_of(PackedHeader{kPackedMagic, kFormatVersion}));
  write_block(BlockKind::kSchema, 0, 0, describe_schemas().append(kLinkedLine).append("\n"));
}

void PackedWriter::on_rows(Table table, const std::byte* rows, size_t count) {
  const size_t row_bytes = model::find_schema(table)->row_bytes;
  std::vector<std::byte>& waiting = waiting_[table];
  // A large batch is still in the cache, where encoding takes half the time.
  if (waiting.empty() && count >= kFewestRowsOfABlock && count <= kBlockRows) {
    write_new_catalog_rows();
    return write_rows(table, rows, count, 0);
  }
  while (count > 0) {
    const size_t taken = std::min(count, kBlockRows - waiting.size() / row_bytes);
    waiting.insert(waiting.end(), rows, rows + taken * row_bytes);
    rows += taken * row_bytes;
    count -= taken;
    if (waiting.size() == kBlockRows * row_bytes) write_events(table, waiting);
  }
}

void PackedWriter::flush() {
  for (auto& [table, rows] : waiting_) {
    if (!rows.empty()) write_events(table, rows);
  }
}

void PackedWriter::finish() {
  write_ending(true);
}

void PackedWriter::finish_early() {
  write_ending(false);
}

void PackedWriter::write_ending(bool is_last) {
  // Rows with more than a key may have gained fields since they were written.
  for (const model::TableSchema& schema : model::schemas()) {
    if (schema.in_catalog() && schema.key_bytes < schema.row_bytes)
      written_rows_[index_of(schema.table)] = 1;
  }
  write_new_catalog_rows();
  flush();
  std::string losses;
  for (const model::Loss& loss : catalog_.losses()) {
    append_text(losses, loss.name);
    append_text(losses, std::to_string(loss.count));
  }
  if (is_last) write_block(BlockKind::kLosses, 0, 0, losses);
  std::string notes;
  for (const std::string& note : catalog_.notes()) append_text(notes, note);
  write_block(BlockKind::kNotes, 0, 0, notes);
  write_block(BlockKind::kEnd, 0, 0, catalog_.complete() ? "complete" : "incomplete");
}

void PackedWriter::write_new_catalog_rows() {
  write_new_strings();
  for (const model::TableSchema& schema : model::schemas()) {
    if (!schema.in_catalog()) break;
    uint32_t& next = written_rows_[index_of(schema.table)];
    while (const size_t count =
               std::min<size_t>(catalog_.row_count(schema.table) - next, kBlockRows)) {
      write_rows(schema.table, catalog_.row_bytes(schema.table) + size_t{next} * schema.row_bytes,
                 count, next);
      next += count;
    }
  }
}

void PackedWriter::write_new_strings() {
  const uint32_t count = catalog_.row_count(Table::kStrings);
  for (uint32_t& next = written_rows_[index_of(Table::kStrings)]; next < count;) {
    const uint32_t first = next;
    plain_.clear();
    while (next < count && plain_.size() < kStringBlockBytes) {
      append_text(plain_, catalog_.text(model::StringId{next++}));
    }
    write_block(BlockKind::kStrings, first, next - first, plain_);
  }
}

void PackedWriter::write_rows(Table table, const std::byte* rows, size_t count, uint32_t first_id) {
  plain_.clear();
  encode_columns(*model::find_schema(table), rows, count, plain_);
  write_block(BlockKind{index_of(table)}, first_id, count, plain_);
}

void PackedWriter::write_events(Table table, std::vector<std::byte>& rows) {
  write_new_catalog_rows();
  write_rows(table, rows.data(), rows.size() / model::find_schema(table)->row_bytes, 0);
  rows.clear();
}

void PackedWriter::write_block(BlockKind kind, uint32_t first_id, size_t rows,
                               std::string_view content) {
  const size_t room = ZSTD_compressBound(content.size());
  block_.resize(std::max(block_.size(), sizeof(BlockHeader) + room));
  const size_t stored = ZSTD_compress2(compressor_.get(), &block_[sizeof(BlockHeader)], room,
                                       content.begin(), content.size());
  if (ZSTD_isError(stored) != 0) fail("cannot compress the capture: {}", ZSTD_getErrorName(stored));
  BlockHeader header{
      kBlockMagic, kind, first_id, static_cast<uint32_t>(rows), static_cast<uint32_t>(stored), 0};
  header.check = header.expected_check();
  std::memcpy(block_.data(), &header, sizeof header);
  output_({block_.data(), sizeof header + stored});
}

}  // namespace waveprof::capture
