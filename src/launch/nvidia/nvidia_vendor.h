#pragma once

#include <memory>

#include "launch/gpu/vendor.h"

namespace waveprof::launch {

// Null in a build without the CUDA headers.
std::shared_ptr<GpuVendor> make_nvidia_vendor();

// The CUPTI that a program without its own would be given. Throws when there is none.
std::string find_cupti();

}  // namespace waveprof::launch
