#pragma once

#include "agent/agent.h"
#include "model/shared_names.h"

namespace waveprof::agent {

// A GPU collector calls this when it has resumed and before it pauses. Without it, a pause would
// look like an idle GPU.
inline void record_collecting(bool is_collecting,
                              std::string_view name = model::kCollectingSeries) {
  const model::SeriesId series = define(model::Series{.name = intern(name)});
  emit(model::SeriesPoint{nanoseconds(), is_collecting ? 1.0 : 0.0, series});
}

}  // namespace waveprof::agent
