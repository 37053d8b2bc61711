// Our own tables store an enum as the word that the model's schema has for it.
#pragma once

#include <algorithm>

#include "model/schema.h"

namespace waveprof::formats {

// What a word that a later version adds is read as. Nothing acts on it.
inline constexpr uint32_t kUnknownWord = 64;

// In all three, `field` is a member of `row`.
template <class Row>
auto words_of(const Row& row, const auto& field) {
  const auto offset = reinterpret_cast<uintptr_t>(&field) - reinterpret_cast<uintptr_t>(&row);
  const std::span<const model::Column> columns = model::find_schema(Row::kTable)->columns;
  return std::ranges::find(columns, offset, &model::Column::offset)->word_for;
}

std::string_view word_in(const auto& row, const auto& field) {
  return words_of(row, field)(model::index_of(field));
}

template <class Enum>
void set_by_word(const auto& row, Enum& field, std::string_view word) {
  const auto word_for = words_of(row, field);
  uint32_t value = 0;
  while (value < kUnknownWord && word_for(value) != word) ++value;
  field = Enum{value};
}

}  // namespace waveprof::formats
