#include "capture/packed/columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/text.h"

namespace waveprof::capture {
namespace {

using model::Column;

constexpr size_t kColumnHeaderBytes = 9;  // the first value, and how many byte planes follow
constexpr size_t kMaxColumns = 256;
constexpr size_t kMostPlanes = sizeof(uint64_t);
constexpr size_t kPieceRows = 256;  // few enough to stay in the cache from decoding to their use

uint64_t zigzag(uint64_t difference) {
  return difference << 1 ^ static_cast<uint64_t>(static_cast<int64_t>(difference) >> 63);
}

uint64_t unzigzag(uint64_t stored) {
  return stored >> 1 ^ (0 - (stored & 1));
}

uint64_t start_before(const Column& end, const std::byte* row) {
  return *reinterpret_cast<const uint64_t*>(row + end.offset - sizeof(uint64_t));
}

// A row with the bits set that differ between any two of `rows`.
std::vector<uint64_t> varying_bits(const std::byte* rows, size_t count, size_t row_bytes) {
  std::vector<uint64_t> varying((row_bytes + 7) / 8);
  const size_t whole_words = row_bytes / 8;
  for (const std::byte* row = rows; row < rows + count * row_bytes; row += row_bytes) {
    for (size_t i = 0; i < whole_words; ++i) {
      uint64_t words[2];
      std::memcpy(&words[0], rows + i * 8, 8);
      std::memcpy(&words[1], row + i * 8, 8);
      varying[i] |= words[0] ^ words[1];
    }
  }
  if (whole_words < varying.size()) varying.back() = ~uint64_t{0};
  return varying;
}

// Returns the bits that are set in any of the differences.
uint64_t take_differences(const Column column, const std::byte* rows, size_t row_bytes,
                          std::span<uint64_t> differences) {
  uint64_t used_bits = 0;
  uint64_t previous = column.load(rows);
  for (uint64_t& difference : differences) {
    const uint64_t value = column.load(rows);
    if (column.type == Column::Type::kEndTime) previous = start_before(column, rows);
    difference = zigzag(value - previous);
    used_bits |= difference;
    previous = value;
    rows += row_bytes;
  }
  return used_bits;
}

// A column of a block that is being decoded.
struct StoredColumn {
  Column column;
  uint64_t value;       // in the row before
  const uint8_t* next;  // that row's successor in the first plane
  size_t planes;
  size_t plane_bytes;
};

// Most of the time of reading a capture is spent here, so each case gets a loop of its own.
template <class Value, bool kIsEnd, size_t kPlanes>
void decode_piece(StoredColumn& stored, std::byte* rows, size_t count, size_t row_bytes) {
  const Column column = stored.column;
  const uint8_t* bytes = stored.next;
  const size_t plane_bytes = stored.plane_bytes;
  uint64_t value = stored.value;
  for (size_t i = 0; i < count; ++i, rows += row_bytes) {
    uint64_t difference = 0;
#pragma GCC unroll 8
    for (size_t plane = 0; plane != kPlanes; ++plane) {
      difference |= uint64_t{bytes[plane * plane_bytes + i]} << plane * 8;
    }
    value = (kIsEnd ? start_before(column, rows) : value) + unzigzag(difference);
    const auto field = static_cast<Value>(value);
    std::memcpy(rows + column.offset, &field, sizeof field);
  }
  stored.value = value;
  stored.next += kPlanes > 0 ? count : 0;
}

template <class Value, bool kIsEnd, size_t... kPlanes>
constexpr auto by_planes(std::index_sequence<kPlanes...> /*counts*/) {
  return std::array{&decode_piece<Value, kIsEnd, kPlanes>...};
}

auto decoder_of(const StoredColumn& stored) {
  constexpr std::make_index_sequence<kMostPlanes + 1> kCounts;
  static constexpr auto kEnds = by_planes<uint64_t, true>(kCounts);
  static constexpr auto kWide = by_planes<uint64_t, false>(kCounts);
  static constexpr auto kNarrow = by_planes<uint32_t, false>(kCounts);
  if (stored.column.type == Column::Type::kEndTime) return kEnds[stored.planes];
  return (stored.column.size == sizeof(uint64_t) ? kWide : kNarrow)[stored.planes];
}

}  // namespace

void encode_columns(const model::TableSchema& schema, const std::byte* rows, size_t count,
                    std::string& bytes) {
  const std::vector<uint64_t> varying = varying_bits(rows, count, schema.row_bytes);
  std::vector<uint64_t> differences(count);
  for (const Column& column : schema.columns) {
    const bool varies = column.type == Column::Type::kEndTime ||
                        column.load(reinterpret_cast<const std::byte*>(varying.data())) != 0;
    const uint64_t used_bits =
        varies ? take_differences(column, rows, schema.row_bytes, differences) : 0;
    const size_t planes = (std::bit_width(used_bits) + 7) / 8;
    const uint64_t first = column.load(rows);
    bytes.append(reinterpret_cast<const char*>(&first), sizeof first);
    bytes.push_back(static_cast<char>(planes));
    bytes.resize(bytes.size() + planes * count);
    char* next = bytes.data() + bytes.size() - planes * count;
    for (size_t plane = 0; plane < planes; ++plane) {
      next = std::transform(differences.begin(), differences.end(), next,
                            [plane](uint64_t difference) { return difference >> plane * 8; });
    }
  }
}

std::string describe_schemas() {
  std::string text;
  for (const model::TableSchema& schema : model::schemas()) {
    text += fmt::format("{} {}", model::index_of(schema.table), schema.name);
    for (const Column& column : schema.columns) {
      constexpr std::string_view kTypes[] = {"integer", "real", "time", "end", "id"};
      text += fmt::format(" {}:{}", column.name, kTypes[model::index_of(column.type)]);
      if (column.type == Column::Type::kId) text += std::to_string(model::index_of(column.target));
    }
    text += '\n';
  }
  return text;
}

std::optional<StoredTable> StoredTable::parse(std::string_view line) {
  const std::vector<std::string_view> words = split(line, " ");
  if (words.size() < 2 || words.size() > 2 + kMaxColumns) return std::nullopt;
  StoredTable table;
  table.schema_ =
      model::find_schema(static_cast<model::Table>(parse_unsigned(words[0]).value_or(0)));
  if (table.schema_ == nullptr) return std::nullopt;
  const std::span<const Column> known = table.schema_->columns;
  for (const std::string_view word : std::span(words).subspan(2)) {
    const std::string_view name = word.substr(0, word.find(':'));
    const auto found = std::find_if(known.begin(), known.end(),
                                    [&](const Column& column) { return column.name == name; });
    table.columns_.push_back(found != known.end() ? &*found : nullptr);
  }
  return table;
}

bool StoredTable::decode(std::string_view bytes, size_t count, IdMap& ids,
                         const OnRows& on_rows) const {
  const size_t row_bytes = schema_->row_bytes;
  const bool are_events = !schema_->in_catalog();
  std::vector<std::byte> constants(row_bytes);
  std::vector<StoredColumn> varying;
  for (const Column* column : columns_) {
    if (bytes.size() < kColumnHeaderBytes) return false;
    uint64_t first = 0;
    bytes.copy(reinterpret_cast<char*>(&first), sizeof first);
    const size_t plane_count = static_cast<unsigned char>(bytes[sizeof first]);
    const std::string_view planes = bytes.substr(kColumnHeaderBytes, plane_count * count);
    if (plane_count > kMostPlanes || planes.size() < plane_count * count) return false;
    bytes.remove_prefix(kColumnHeaderBytes + planes.size());
    if (column == nullptr) continue;
    const bool is_id = column->type == Column::Type::kId;
    if (are_events && planes.empty() && !column->is_time() &&
        (!is_id || ids.has(column->target, first))) {
      column->store(constants.data(), is_id ? ids.find(column->target, first) : first);
    } else {
      const auto* first_plane = reinterpret_cast<const uint8_t*>(planes.data());
      varying.push_back({*column, first, first_plane, plane_count, count});
    }
  }
  if (!bytes.empty()) return false;

  std::vector<std::byte> rows(std::min(count, kPieceRows) * row_bytes);
  for (size_t first_row = 0; first_row < count; first_row += kPieceRows) {
    const size_t taken = std::min(count - first_row, kPieceRows);
    for (size_t i = 0; i < taken && (first_row == 0 || !are_events); ++i) {
      std::memcpy(&rows[i * row_bytes], constants.data(), row_bytes);
    }
    for (StoredColumn& stored : varying) {
      decoder_of(stored)(stored, rows.data(), taken, row_bytes);
      if (are_events) ids.translate(stored.column, rows.data(), taken, row_bytes);
    }
    on_rows(rows.data(), taken);
  }
  return true;
}

}  // namespace waveprof::capture
