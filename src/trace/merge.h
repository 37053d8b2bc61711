#pragma once

#include <string>

#include "trace/open.h"

namespace waveprof::trace {

// A recording's inputs, as `merge` and `query` take them. A rocpd database has more columns and
// tables than the model, so it is used as it is, unless a selection or the joining of
// passes changes its rows.
struct RocpdInputs {
  explicit RocpdInputs(const Recording& recording);

  std::vector<Input> databases;
  std::vector<Input> others;
};

// Writes the inputs as one rocpd database. Returns the catalog of those that had to be converted,
// for its losses and notes.
Catalog merge_inputs(Recording& recording, const std::string& path);

}  // namespace waveprof::trace
