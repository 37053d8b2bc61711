#pragma once

#include "formats/importer.h"
#include "formats/io/sqlite.h"

namespace waveprof::formats {

void read_rocpd(const Database& database, Importer& importer);

}  // namespace waveprof::formats
