#pragma once

#include <string>
#include <vector>

#include "formats/amd/statistics.h"
#include "model/result_table.h"

namespace waveprof::analysis {

struct RocpdTableChoice {
  bool domains = false;
  bool by_rank = false;
  std::vector<std::string> region_categories;  // HIP, MARKER, ...; all if there are none
};

// The tables of `rocpd summary`, such as kernels_summary. Empty ones are left out. They hold their
// own rows.
std::vector<model::ResultTable> rocpd_tables(const model::Catalog& catalog,
                                             const formats::Statistics& statistics,
                                             const RocpdTableChoice& choice);

}  // namespace waveprof::analysis
