// The most that a GPU delivers at each memory level and in each precision, as measured.
#pragma once

#include <string>

#include "launch/gpu/vendor.h"

namespace waveprof::launch {

enum class Remeasure { kIfNotCached, kAlways };

// The text of roofline.csv. Results are kept under $XDG_CACHE_HOME/waveprof, for each device.
std::string roofline_ceilings(model::Vendor vendor, const Gpu& gpu, Remeasure remeasure);

}  // namespace waveprof::launch
