#pragma once

#include <memory>

#include "launch/attach/attach.h"

namespace waveprof::launch {

// Loads the CUDA collector into those processes that have set CUDA up.
std::shared_ptr<Attachment> make_cuda_attachment();

}  // namespace waveprof::launch
