#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace waveprof::formats {

// Rows of plain values, as a query or a summary gives them.
struct ResultTable {
  using Cell = std::variant<std::monostate, int64_t, uint64_t, double, std::string>;
  using Row = std::vector<Cell>;

  std::string name;
  std::vector<std::string> columns;
  std::vector<Row> rows;
};

}  // namespace waveprof::formats
