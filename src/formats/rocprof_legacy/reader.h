// rocprof v1 and v2: a row for each dispatch, with a column for each counter.
#pragma once

#include <string>

#include "formats/importer.h"
#include "formats/io/sqlite.h"

namespace waveprof::formats {

void read_legacy_csv(const std::string& path, Importer& importer);

// v1's own SQLite file, which also has its API calls and copies.
void read_legacy_database(const Database& database, Importer& importer);

}  // namespace waveprof::formats
