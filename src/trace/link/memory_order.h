#pragma once

#include <span>

#include "base/spill_vector.h"
#include "trace/names.h"

namespace waveprof::trace {

// The events' places in order of time, and for equal times as they came. Rows are large, and each
// thread's are in order already, so this takes a fraction of the time of sorting them.
SpillVector<uint32_t> order_of_time(std::span<const MemoryEvent> events);

}  // namespace waveprof::trace
