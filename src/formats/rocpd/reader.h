#pragma once

#include <string>

#include "formats/importer.h"
#include "formats/io/sqlite.h"

namespace waveprof::formats {

// The guid of the process whose tables have this suffix. Fails if its schema is not 3.x.
std::string checked_guid(const Database& database, const std::string& suffix);

void read_rocpd(const Database& database, Importer& importer);

}  // namespace waveprof::formats
