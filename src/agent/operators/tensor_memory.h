// PyTorch's GPU allocator reports each block that it gives out or takes back, and each request that
// it cannot meet, to two functions that serve torch.profiler. Those calls are sent through here.
// Their arguments are plain numbers that their mangled names spell out, so no layout is assumed.
#pragma once

#include <optional>

#include "agent/operators/python.h"
#include "agent/operators/torch_layout.h"
#include "model/ids.h"

namespace waveprof::agent {

// `library` is libtorch_cpu. Failures are recorded even if the launcher asks for no blocks.
void watch_tensor_memory(void* library, const std::optional<TorchLayout>& layout);
bool records_tensor_memory();

// True once after a visit to the process begins, other than the first.
bool take_turn_to_identify_parameters();
// Says that the tensor's memory is a parameter or a buffer of the module that `site` names.
void identify_parameter(PyObject* tensor, model::StringId site);

}  // namespace waveprof::agent
