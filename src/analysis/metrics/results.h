// What `analyze` shows of a study, worked out before any view draws it.
#pragma once

#include <optional>
#include <vector>

#include "analysis/metrics/hotspots.h"
#include "analysis/metrics/kernel_verdict.h"
#include "analysis/metrics/tables.h"

namespace waveprof::metrics {

// These point into the study.
struct Results {
  const Study* study = nullptr;
  Tables tables;
  std::optional<Overview> overview;  // if something is drawn from it
  std::vector<KernelHotspots> hotspots;

  // For a database: each selected kernel's cells, in the order of those in `tables`.
  struct KernelCells {
    size_t kernel;  // its place among the top kernels
    std::vector<double> values;
  };
  std::vector<KernelCells> by_kernel;
};

// A drawing comes with a whole block, but not with a table or row of it.
bool shows_whole_block(const Study& study, int block_id);

// For the report in numbered blocks, whose roofline has `most_kernels`.
Results evaluate_blocks(const Study& study, size_t most_kernels);
Results evaluate_each_kernel(const Study& study);

}  // namespace waveprof::metrics
