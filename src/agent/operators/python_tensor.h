// Leads from a torch.Tensor object to its tensor, without running any of the program's code.
#pragma once

#include "agent/operators/python.h"
#include "agent/operators/torch_layout.h"

namespace waveprof::agent {

// Objects are read without the GIL, by the layout of the usual builds: a count, a type, and then
// their own fields. A free-threaded build has another.
bool can_read_python_tensors();

inline void* word_of(const void* object, size_t word) {
  return static_cast<void* const*>(object)[word];
}

// Null if the object is none. It takes the GIL the first time.
const TensorImpl* tensor_in(PyObject* object);

}  // namespace waveprof::agent
