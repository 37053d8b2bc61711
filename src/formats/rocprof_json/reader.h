#pragma once

#include <string>

#include "formats/importer.h"

namespace waveprof::formats {

void read_rocprof_json(const std::string& path, Importer& importer);

}  // namespace waveprof::formats
