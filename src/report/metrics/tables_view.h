// The metric tables as text, and as one CSV row for each cell.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/metrics/tables.h"

namespace waveprof::report {

struct TableLook {
  int decimals = 2;
  std::vector<uint32_t> columns;  // places to keep, from 0 for the metric's label; empty for all
  bool descriptions = false;
};

// The first workload's tables of one block. Each other workload adds its values and their change,
// and leaves only the metrics that it has too.
std::string render_block(int block_id, std::span<const metrics::Tables> workloads,
                         const TableLook& look);

// With several workloads, a last column has their `names`.
void write_cells(std::span<const metrics::Tables> workloads, std::span<const std::string> names,
                 const std::function<void(std::string_view)>& output);
// What the cells cannot say themselves: why some are empty, and which are impossible.
std::vector<std::string> describe_doubtful_cells(const metrics::Tables& tables);

}  // namespace waveprof::report
