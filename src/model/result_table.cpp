#include "model/result_table.h"

#include "base/json_writer.h"

namespace waveprof::model {
namespace {

void write_typed(JsonWriter& json, const Cell& cell, ResultColumn::Type type) {
  const auto* flag = std::get_if<int64_t>(&cell);
  if (flag != nullptr && type == ResultColumn::Type::kFlag) return json.value(*flag != 0);
  const auto* text = std::get_if<std::string>(&cell);
  if (text != nullptr && type == ResultColumn::Type::kNested) return json.raw(*text);
  write_json(json, cell);
}

}  // namespace

std::vector<const ResultColumn*> ResultTable::keyed_columns() const {
  std::vector<const ResultColumn*> keyed;
  for (const ResultColumn& column : columns) {
    if (!column.key.empty()) keyed.push_back(&column);
  }
  return keyed;
}

void write_json(JsonWriter& json, const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return json.value(*text);
  if (const auto* number = std::get_if<int64_t>(&cell)) return json.value(*number);
  if (const auto* number = std::get_if<uint64_t>(&cell)) return json.value(*number);
  if (const auto* number = std::get_if<double>(&cell)) return json.value(*number);
  json.null();
}

void write_json(JsonWriter& json, const ResultTable& table) {
  const std::vector<const ResultColumn*> columns = table.keyed_columns();
  json.begin_array();
  for (size_t row = 0; row < table.row_count; ++row) {
    json.begin_object();
    for (const ResultColumn* column : columns) {
      write_typed(json.key(column->key), column->cell(row), column->type);
    }
    json.end_object();
  }
  json.end_array();
}

Cell CellOf<ResultTable>::make(const ResultTable& table) {
  return json_text([&](JsonWriter& json) { write_json(json, table); });
}

}  // namespace waveprof::model
