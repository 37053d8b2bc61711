// Property: any rows of any event table come back from a finished part bit for bit.
// usage: packed-round-trip SEED
#include <fmt/core.h>

#include <cstdlib>
#include <map>

#include "base/files.h"
#include "capture/packed/reader.h"
#include "capture/packed/writer.h"
#include "model/schema.h"

using namespace waveprof;

namespace {

struct Rows : model::Sink {
  std::map<model::Table, std::vector<std::byte>> of_table;

  void on_rows(model::Table table, const std::byte* rows, size_t count) override {
    std::vector<std::byte>& kept = of_table[table];
    kept.insert(kept.end(), rows, rows + count * model::find_schema(table)->row_bytes);
  }
};

uint64_t random_bits(int count) {
  const uint64_t bits = static_cast<uint64_t>(mrand48()) << 32 ^ mrand48();
  return count == 0 ? 0 : bits >> (64 - count);
}

// Each column gets its own spread, from constant to all 64 bits.
std::vector<std::byte> random_rows(const model::TableSchema& schema,
                                   const model::Catalog& catalog) {
  const size_t count = 1 + random_bits(lrand48() % 16);
  std::vector<std::byte> rows(count * schema.row_bytes);
  for (const model::Column& column : schema.columns) {
    const uint64_t base = random_bits(lrand48() % 2 * 64);
    const int spread = lrand48() % 9 * 8;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t value = base + random_bits(spread);
      const bool is_id = column.type == model::Column::Type::kId;
      column.store(&rows[i * schema.row_bytes],
                   is_id ? value % catalog.row_count(column.target) : value);
    }
  }
  return rows;
}

}  // namespace

int main(int /*argc*/, char** argv) {
  srand48(std::strtol(argv[1], nullptr, 10));
  model::Catalog catalog;
  model::ScopeId scope{};
  for (int i = 0; i < 10'000; ++i) {
    scope = catalog.add(model::Scope{scope, catalog.intern(fmt::format("name{}{}", '\0', i))});
  }
  OutputFile file("random.part");
  capture::PackedWriter writer(catalog, [&](std::string_view bytes) { file.write(bytes); });
  Rows written;
  for (const model::TableSchema& schema : model::schemas()) {
    for (int batch = 0; batch < 3 && !schema.in_catalog(); ++batch) {
      const std::vector<std::byte> rows = random_rows(schema, catalog);
      written.on_rows(schema.table, rows.data(), rows.size() / schema.row_bytes);
      writer.on_rows(schema.table, rows.data(), rows.size() / schema.row_bytes);
    }
  }
  writer.finish();
  file.commit();

  model::Catalog catalog_read;
  Rows read;
  capture::read_packed_part("random.part", catalog_read, read);
  const bool same = read.of_table == written.of_table && catalog_read.complete() &&
                    catalog_read[catalog_read[scope].name] == catalog[catalog[scope].name];
  fmt::print("{} tables {}\n", read.of_table.size(), same ? "equal" : "differ");
}
