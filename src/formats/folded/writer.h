// Folded stacks, which flame graph tools read: a line of "outer;inner weight" for each stack.
#pragma once

#include <string>
#include <vector>

#include "formats/process_trace.h"

namespace waveprof::formats {

// <prefix>.folded has the CPU samples. <prefix>_gpu.folded has the nanoseconds of kernels and
// copies under the ranges and calls that launched them. Returns those that had any lines.
std::vector<std::string> write_folded(std::span<const ProcessTrace> traces,
                                      const std::string& prefix);

}  // namespace waveprof::formats
