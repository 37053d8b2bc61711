#pragma once

#include "model/trace.h"

namespace waveprof::trace {

// Every row of a recording, linked and selected, for work that must sort them or follow them by id.
// trace/links.h leads from one row to another.
class Store : public model::Trace {};

}  // namespace waveprof::trace
