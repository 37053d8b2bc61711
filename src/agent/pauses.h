#pragma once

#include <atomic>

#include "agent/agent.h"
#include "model/shared_names.h"

namespace waveprof::agent {

// A GPU collector calls this when it has resumed and before it pauses. Without it, a pause would
// look like an idle GPU.
template <const std::string_view& kName = model::kCollectingSeries>
void record_collecting(bool is_collecting) {
  // A definition is never discarded, so one for each pause would outgrow a ring.
  static constinit std::atomic<model::SeriesId> series{};
  if (!model::is_set(series.load())) series = define(model::Series{.name = intern(kName)});
  emit(model::SeriesPoint{nanoseconds(), is_collecting ? 1.0 : 0.0, series.load()});
}

}  // namespace waveprof::agent
