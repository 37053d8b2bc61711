// The wording of what is known of an event.
#pragma once

#include "analysis/digest/event_kinds.h"

namespace waveprof::analysis {

EventFacts describe_shape(const model::Catalog& catalog, const model::Kernel& kernel);
EventFacts describe_shape(const model::Copy& copy);

// The operator, its inputs, its module and its lines. Its name may be empty.
EventFacts describe_operator(std::string_view name, const trace::Arguments& arguments,
                             const trace::Site& site);
// Where a thread stood: the innermost frame, and one that says more. That may be the same or none.
EventFacts describe_frames(const model::Catalog& catalog, model::FrameId innermost,
                           model::FrameId caller);

}  // namespace waveprof::analysis
