#pragma once

#include <map>
#include <span>
#include <string>

namespace waveprof::formats {

struct SourceLines {
  std::map<std::string, std::string> text;         // by "file:line"
  std::map<std::string, std::string> why_missing;  // by file: the rest of a sentence about it
};

// The text at each "file:line" of `places` and of two lines on either side.
SourceLines read_source_lines(std::span<const std::string> places);

}  // namespace waveprof::formats
