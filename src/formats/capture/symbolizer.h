#pragma once

#include <memory>

#include "capture/symbolizer.h"

namespace waveprof::formats {

// Names the host addresses and GPU instructions of raw parts.
std::shared_ptr<capture::Symbolizer> make_capture_symbolizer();

}  // namespace waveprof::formats
