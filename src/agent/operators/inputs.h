#pragma once

#include "agent/operators/torch_layout.h"
#include "model/ids.h"

namespace waveprof::agent {

// The shapes, strides, types and whole-number values of an operator's inputs, as JSON with the keys
// of PyTorch's own traces. Inputs that were seen before cost only a hash.
model::StringId describe_inputs(const TorchLayout& torch, std::span<const TorchValue> inputs);

}  // namespace waveprof::agent
