#pragma once

#include <set>
#include <string>

#include "formats/importer.h"
#include "formats/io/sqlite.h"

namespace waveprof::formats {

// The guid of the process whose tables have this suffix. Fails if its schema is not 3.x.
std::string checked_guid(const Database& database, const std::string& suffix);

// Reads the processes that are not in `guids` yet, and adds theirs. `path` is where the database
// can be opened, and `name` what the user calls it.
void read_rocpd(const std::string& path, const std::string& name, std::set<std::string>& guids,
                Importer& importer);

}  // namespace waveprof::formats
