// Puts a scope around each device function that is larger than the threshold.
#pragma once

#include <llvm/IR/Module.h>

#include "settings.h"

namespace waveprof::marker_pass {

// Small functions never get markers, so they are optimised as they would be without the pass.
void mark_functions_before_inlining(llvm::Module& module, const Settings& settings);
// Functions that are still there are measured again, and gain or lose their markers.
void mark_functions_after_inlining(llvm::Module& module, const Settings& settings);

}  // namespace waveprof::marker_pass
