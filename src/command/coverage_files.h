#pragma once

#include <functional>
#include <string>

namespace waveprof {

// If the capture counted coverage: prints the percentages, and writes coverage.txt and
// coverage.json to where `path_of` puts those names.
void write_coverage_files(const std::string& capture_folder,
                          const std::function<std::string(const std::string&)>& path_of);
// Into the capture's own folder.
void write_coverage_files(const std::string& capture_folder);

}  // namespace waveprof
