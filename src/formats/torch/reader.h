#pragma once

#include <string>

#include "formats/importer.h"

namespace waveprof::formats {

// Reads the Chrome trace that torch.profiler exports, from NVIDIA or AMD GPUs.
void read_torch_trace(const std::string& path, Importer& importer);

}  // namespace waveprof::formats
