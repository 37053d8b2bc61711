#pragma once

#include <map>
#include <string>
#include <vector>

namespace waveprof {

// Gives each of the files that has the same bytes as another, with that other. The shortest path
// counts as the original. Folders, empty files and unreadable ones are no copies.
std::map<std::string, std::string> find_copies(std::vector<std::string> paths);

}  // namespace waveprof
