// A folder or a wildcard also takes in copies, backups and exports of its files, which would count
// twice.
#pragma once

#include <string>
#include <vector>

#include "formats/input_format.h"

namespace waveprof::formats {

// Leaves out those whose originals are among `files`, and says so in `notes`.
void drop_copies(std::vector<Input>& files, std::vector<std::string>& notes);

// CSV has no room to say where it came from. So exports that land beside their sources, or in a
// folder that was read, are listed in a hidden file there.
void remember_exports(const std::vector<std::string>& exports, const std::vector<Input>& sources);

}  // namespace waveprof::formats
