#pragma once

#include <vector>

#include "agent/operators/python.h"
#include "agent/operators/torch_layout.h"

namespace waveprof::agent {

// The tensors among the arguments of the Triton kernel that the calling thread is launching. Triton
// and torch.compile both launch from a method `run(self, *args)`, whose frame has them.
void find_triton_tensors(PythonFrame innermost, std::vector<TorchValue>& tensors);

}  // namespace waveprof::agent
