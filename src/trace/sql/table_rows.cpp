#include "trace/sql/table_rows.h"

namespace waveprof::trace {

std::optional<size_t> find_id(TableRows& rows, size_t id_column, const SqlValue& id) {
  if (id.type() != SqlValue::Type::kInteger) return std::nullopt;
  const auto id_at = [&](size_t row) { return rows.cell(row, id_column).integer(); };
  const size_t size = rows.size();
  // Most tables count their rows from 1.
  const size_t guess = static_cast<size_t>(id.integer()) - 1;
  if (guess < size && id_at(guess) == id.integer()) return guess;
  for (size_t low = 0, high = size; low < high;) {
    const size_t middle = low + (high - low) / 2;
    const int64_t found = id_at(middle);
    if (found == id.integer()) return middle;
    if (found < id.integer()) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

}  // namespace waveprof::trace
