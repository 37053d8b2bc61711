#include "capture/packed/reader.h"

#include <zstd.h>

#include <map>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/id_map.h"
#include "capture/packed/columns.h"
#include "capture/packed/layout.h"
#include "capture/version.h"

namespace waveprof::capture {
namespace {

using model::index_of;
using model::Table;

constexpr size_t kResidentBytes = 16 << 20;

std::vector<std::string_view> texts_in(std::string_view content) {
  std::vector<std::string_view> texts;
  for (uint32_t size = 0; content.size() >= sizeof size;) {
    std::memcpy(&size, content.begin(), sizeof size);
    texts.push_back(content.substr(sizeof size, size));
    content.remove_prefix(sizeof size + texts.back().size());
  }
  return texts;
}

class PackedReader {
 public:
  PackedReader(const std::string& path, model::Catalog& catalog, model::Sink& sink, int64_t shift)
      : path_(path), shift_(shift), catalog_(catalog), sink_(sink), ids_(catalog) {}

  void check_header(std::string_view bytes) const {
    PackedHeader header{};
    bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
    if (bytes.size() < sizeof header) fail("{} is cut short: it has {} bytes", path_, bytes.size());
    if (header.magic != kPackedMagic) fail("{} is not a part of a waveprof capture", path_);
    require_readable_version(path_, header.version);
  }

  void finish() {
    if (ended_) return;
    catalog_.mark_incomplete();
    catalog_.count_loss("truncated_parts");
    catalog_.add_note(
        fmt::format("{} ends early: it is cut short or still being written", file_name(path_)));
  }

  // Returns where the next block is.
  size_t read_block_at(std::string_view bytes, size_t at) {
    BlockHeader header{};
    const size_t content_at = at + bytes.copy(reinterpret_cast<char*>(&header), sizeof header, at);
    const bool framed = header.magic == kBlockMagic && header.check == header.expected_check();
    if (framed && read_block(header, bytes.substr(content_at, header.stored_bytes))) {
      return content_at + header.stored_bytes;
    }
    catalog_.mark_incomplete();
    catalog_.count_loss("damaged_blocks");
    if (!std::exchange(damaged_, true)) {
      catalog_.add_note(fmt::format("{} is damaged at byte {}", file_name(path_), at));
    }
    const std::string_view magic(reinterpret_cast<const char*>(&kBlockMagic), sizeof kBlockMagic);
    return std::min(bytes.find(magic, at + 1), bytes.size());
  }

 private:
  bool read_block(const BlockHeader& header, std::string_view stored) {
    const auto table = tables_.find(Table{index_of(header.kind)});
    const bool holds_events = table != tables_.end() && !table->second.schema().in_catalog();
    if (holds_events && !std::exchange(has_promised_, true)) promise_links();
    if (holds_events && !sink_.wants(table->first)) return true;
    if (!decompress(stored)) return false;
    if (table != tables_.end()) return read_rows(header, table->second);
    switch (header.kind) {
      case BlockKind::kStrings:
        read_strings(header.first_id);
        break;
      case BlockKind::kSchema:
        read_schema();
        break;
      case BlockKind::kLosses:
        read_losses();
        break;
      case BlockKind::kNotes:
        for (const std::string_view note : texts_in(content_)) catalog_.add_note(note);
        break;
      case BlockKind::kEnd:
        ended_ = true;
        if (content_ != "complete") catalog_.mark_incomplete();
        break;
      default:
        catalog_.count_loss("unknown_blocks");
    }
    return true;
  }

  // waveprof 0.1 tied GPU work only to the names that its own thread had open. That is the whole
  // answer, unless PyTorch ran. Its names are known by now, as strings come first.
  void promise_links() {
    if (says_linked_ || !names_pytorch_) return sink_.promise(model::Promise::kLinked);
    sink_.promise(model::Promise::kNested);
    sink_.promise(model::Promise::kRangesStated);
  }

  bool decompress(std::string_view stored) {
    const uint64_t size = ZSTD_getFrameContentSize(stored.begin(), stored.size());
    if (size > kMaxBlockBytes) return false;
    content_.resize(size);
    return ZSTD_decompressDCtx(decompressor_.get(), content_.data(), size, stored.begin(),
                               stored.size()) == size;
  }

  void read_schema() {
    for (const std::string_view line : split(content_, "\n")) {
      says_linked_ |= line == kLinkedLine;
      if (auto table = StoredTable::parse(line)) tables_[table->schema().table] = *table;
    }
  }

  void read_strings(uint32_t id) {
    for (const std::string_view text : texts_in(content_)) {
      names_pytorch_ |= text.starts_with("pt_autograd") || text.starts_with("aten::");
      ids_.set(Table::kStrings, id++, index_of(catalog_.intern(text)));
    }
  }

  void read_losses() {
    const std::vector<std::string_view> texts = texts_in(content_);
    for (size_t i = 0; i + 1 < texts.size(); i += 2) {
      catalog_.count_loss(texts[i], parse_unsigned(texts[i + 1]).value_or(0));
    }
  }

  bool read_rows(const BlockHeader& header, const StoredTable& table) {
    if (header.rows == 0 || header.rows > kBlockRows) return false;
    const model::TableSchema& schema = table.schema();
    uint32_t next_id = header.first_id;
    return table.decode(content_, header.rows, ids_, [&](std::byte* rows, size_t count) {
      if (shift_ != 0) shift_times(schema, rows, count);
      if (!schema.in_catalog()) return sink_.on_rows(schema.table, rows, count);
      // One at a time, since a row may name the one before it.
      for (; count > 0; --count, rows += schema.row_bytes) {
        ids_.translate(schema, rows, 1);
        ids_.set(schema.table, next_id++, catalog_.add_row(schema.table, rows));
      }
    });
  }

  void shift_times(const model::TableSchema& schema, std::byte* row, size_t count) const {
    for (; count > 0; --count, row += schema.row_bytes) {
      for (const model::Column& column : schema.columns) {
        if (column.is_time() && column.load(row) != 0) column.store(row, column.load(row) + shift_);
      }
      if (schema.table != Table::kProcesses) continue;
      auto& process = *reinterpret_cast<model::Process*>(row);
      if (process.realtime_offset != 0) process.realtime_offset -= static_cast<model::Time>(shift_);
    }
  }

  const std::string& path_;
  int64_t shift_;
  model::Catalog& catalog_;
  model::Sink& sink_;
  IdMap ids_;
  std::map<Table, StoredTable> tables_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor_{ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx};
  std::string content_;
  bool says_linked_ = false;
  bool names_pytorch_ = false;
  bool has_promised_ = false;
  bool ended_ = false;
  bool damaged_ = false;
};

}  // namespace

void read_packed_part(const std::string& path, model::Catalog& catalog, model::Sink& sink,
                      int64_t shift) {
  const MappedFile file(path);
  PackedReader reader(path, catalog, sink, shift);
  reader.check_header(file.bytes());
  size_t released = 0;
  for (size_t at = sizeof(PackedHeader); at < file.bytes().size();) {
    at = reader.read_block_at(file.bytes(), at);
    if (at - released < kResidentBytes) continue;
    file.release_before(at);
    released = at;
  }
  reader.finish();
}

void read_packed_stream(const std::string& name, const std::function<std::string()>& next,
                        model::Catalog& catalog, model::Sink& sink, int64_t shift) {
  PackedReader reader(name, catalog, sink, shift);
  reader.check_header(next());
  for (std::string block = next(); !block.empty(); block = next()) reader.read_block_at(block, 0);
  reader.finish();
}

}  // namespace waveprof::capture
