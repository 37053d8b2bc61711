#pragma once

#include "analysis/digest/curve_tracks.h"
#include "analysis/digest/event_lanes.h"

namespace waveprof::analysis {

// Fills in the timeline's groups and launches. The GPUs come first, then the threads that feed
// them, and last the threads that did next to nothing, in the steady steps if there are any.
void lay_out_tracks(const model::Catalog& catalog, std::vector<EventLane> lanes,
                    CurveTracks& curves, Timeline& timeline);

}  // namespace waveprof::analysis
