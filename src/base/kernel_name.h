#pragma once

#include <string>
#include <string_view>

namespace waveprof {

// A kernel as people write it: demangled, and without the ".kd" by which AMD names its descriptor.
std::string readable_kernel_name(std::string_view name);

}  // namespace waveprof
