// rocprof v1 and v2: a row for each dispatch, with a column for each counter.
#pragma once

#include <string>

#include "formats/importer.h"

namespace waveprof::formats {

void read_legacy_csv(const std::string& path, Importer& importer);

// v1's own SQLite file, which also has its API calls and copies. `path` is where it can be opened.
void read_legacy_database(const std::string& path, const std::string& name, Importer& importer);

}  // namespace waveprof::formats
