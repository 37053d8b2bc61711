#pragma once

#include "launch/variables.h"

namespace waveprof::launch {

// Has the target's Python processes record each launch of a Triton kernel as an operator.
void trace_triton_launches(Variables& variables);

}  // namespace waveprof::launch
