// Chooses the points that mark barriers and memory operations.
#pragma once

#include "settings.h"
#include "site.h"

namespace waveprof::marker_pass {

// Where several sites are at one instruction, they are in the order to be written.
Sites find_automatic_points(llvm::Function& function, const Settings& settings, unsigned wave_size);

}  // namespace waveprof::marker_pass
