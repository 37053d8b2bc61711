#pragma once

#include <string_view>

namespace waveprof::model {

// In the capture of a job that was ended. `stacks` itself leaves it out.
inline constexpr std::string_view kStacksNote =
    "`waveprof stacks` on this capture shows where each thread stood at the end";

}  // namespace waveprof::model
