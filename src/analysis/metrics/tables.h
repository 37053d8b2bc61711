// The catalogue's tables, worked out for a study.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/metrics/study.h"

namespace waveprof::metrics {

struct Cell {
  double value = 0;         // NaN if there is none
  bool applies = true;      // a latency, say, has no peak
  bool impossible = false;  // negative, or over 100%
};

struct Line {
  std::string id;  // "17.1.2"
  std::string label;
  const Metric* metric = nullptr;  // the first, where a line for a channel has several
  std::string unit;
  std::vector<Cell> cells;
  std::string why_empty;  // about the first cell without a value

  bool has_impossible_cell() const;
};

struct TableValues {
  const Block* block = nullptr;
  const Table* table = nullptr;
  std::string id;  // "17.1"
  std::vector<std::string> columns;
  std::vector<Line> lines;
};

// These point into the study.
using Tables = std::vector<TableValues>;

// Cuts the study's blocks down to the top kernels and the metrics that its counters give, each
// once.
void keep_computable_rows(Study& study);

// The study's blocks, over its selected dispatches.
Tables evaluate_tables(const Study& study);
// The same for each selected kernel by itself, which is given by its place.
void evaluate_tables_by_kernel(const Study& study,
                               const std::function<void(size_t, const Tables&)>& visit);

}  // namespace waveprof::metrics
