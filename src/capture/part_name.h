// A part's files are named HOST[-rankN]-PID-LAUNCH-PROGRAM, and a suffix. LAUNCH is the launcher's
// random id; PROGRAM counts the programs that the process has run, from 0.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace waveprof::capture {

struct PartName {
  std::string host;
  uint32_t pid;  // 0 in the launcher's own part, which has the word "launcher" there
  std::string launch;
  uint32_t program;
};

// The path of one of a part's files, without its suffix.
std::string stem_of(const std::string& path);

// `path` may have a folder, but no suffix.
std::optional<PartName> parse_part_name(std::string_view path);

// Whether the process went on, by exec, to a program with a part of its own.
bool has_successor(const std::string& stem);

}  // namespace waveprof::capture
