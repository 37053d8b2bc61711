#pragma once

#include <string>
#include <vector>

#include "formats/result_table.h"
#include "model/sink.h"

namespace waveprof::analysis {

struct RocpdTableChoice {
  bool domains = false;
  bool by_rank = false;
  std::vector<std::string> region_categories;  // HIP, MARKER, ...; all if there are none
};

// The tables of `rocpd summary`, such as kernels_summary. Empty ones are left out.
std::vector<formats::ResultTable> rocpd_tables(model::Source& source,
                                               const RocpdTableChoice& choice);

}  // namespace waveprof::analysis
