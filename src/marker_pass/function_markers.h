// Puts a scope around each device function that is larger than the threshold.
#pragma once

#include <llvm/IR/Module.h>

#include "settings.h"

namespace waveprof::marker_pass {

// Marks those that may turn out to be large. The others are optimised as without the pass.
void mark_functions_before_inlining(llvm::Module& module, const Settings& settings);
// Measures what has become of them, and takes the markers from the small ones.
void mark_functions_after_inlining(llvm::Module& module, const Settings& settings);

}  // namespace waveprof::marker_pass
