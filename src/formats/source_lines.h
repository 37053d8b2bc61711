#pragma once

#include <map>
#include <span>
#include <string>

namespace waveprof::formats {

// The text at each "file:line" of `places` and of two lines on either side, under the same kind of
// key. Files that are not on this machine, or are no source code, are left out.
std::map<std::string, std::string> read_source_lines(std::span<const std::string> places);

}  // namespace waveprof::formats
