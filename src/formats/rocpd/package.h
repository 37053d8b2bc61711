// A .rpdb package: a folder with an index.yaml that lists databases.
#pragma once

#include <string>
#include <vector>

namespace waveprof::formats {

std::vector<std::string> read_package_index(const std::string& path);
void write_package_index(const std::vector<std::string>& databases, const std::string& path);

// The paths that a shell would make of `pattern`; just that if it is a file's name or matches none.
std::vector<std::string> expand_wildcards(const std::string& pattern);

}  // namespace waveprof::formats
