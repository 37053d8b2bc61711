// Which files an output may replace: those that waveprof wrote, that nobody has changed since, and
// that the command does not read. OutputFile obeys this. Any thread may call these.
#pragma once

#include <string>

namespace waveprof {

// No output of this process may replace the file, under any of its names.
void protect_input(const std::string& path);
// Lifts the rule for a path that is ours by its place, as in the cache, or that the user gave up.
// Returns the path.
std::string allow_replacing(std::string path);

// Throws if something is at `path` that may not be replaced.
void check_replaceable(const std::string& path);
// For a finished file that is about to be renamed to `path`. Marks it as ours, and takes away the
// permissions that the file at `path` does not give.
void prepare_replacement(const std::string& finished, const std::string& path);

}  // namespace waveprof
