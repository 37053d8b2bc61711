#pragma once

#include <string>
#include <vector>

namespace waveprof::launch {

// Refuses a command that could only fail, or wait for input, in every pass. A Python script must
// exist only if `needs_script`, since an interpreter's own arguments can be misread.
void check_target(const std::vector<std::string>& command, bool needs_script);

}  // namespace waveprof::launch
