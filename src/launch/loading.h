// Tells a program that the dynamic loader gave up on from one that ran without the agent. Neither
// leaves a part.
#pragma once

#include <string>

namespace waveprof::launch {

enum class Loading { kWorked, kMayHaveFailed, kFailed };

// Of a program that left no part. `path` is its file, or empty if that is not known.
Loading judge_loading(int exit_status, const std::string& path);

}  // namespace waveprof::launch
