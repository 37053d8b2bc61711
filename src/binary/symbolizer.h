#pragma once

#include <memory>

#include "capture/symbolizer.h"

namespace waveprof::binary {

// Reads this machine's files, each once. One thread at a time may use it.
std::unique_ptr<capture::Symbolizer> make_symbolizer();

}  // namespace waveprof::binary
