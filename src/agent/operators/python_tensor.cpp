#include "agent/operators/python_tensor.h"

#include <dlfcn.h>

#include <atomic>

namespace waveprof::agent {
namespace {

// Which word of the object points to the tensor.
constinit std::atomic<size_t> tensor_word = 0;

void* find_tensor_type() {
  void* torch = dlopen("libtorch_python.so", RTLD_LAZY | RTLD_NOLOAD);
  void* variable = torch != nullptr ? dlsym(torch, "THPVariableClass") : nullptr;
  const bool is_usual = word_of(python_symbol("PyTuple_Type"), 1) == python_symbol("PyType_Type");
  return variable != nullptr && is_usual ? word_of(variable, 0) : nullptr;
}

void* tensor_type() {
  static void* const type = find_tensor_type();
  return type;
}

}  // namespace

bool can_read_python_tensors() {
  return tensor_type() != nullptr;
}

const TensorImpl* tensor_in(PyObject* object) {
  if (!can_read_python_tensors() ||
      PYTHON_CALL(int, PyType_IsSubtype, word_of(object, 1), tensor_type()) == 0) {
    return nullptr;
  }
  if (tensor_word == 0) {
    const HeldGil gil;
    const auto* tensor = reinterpret_cast<void*>(number_attribute(object, "_cdata"));
    for (size_t word = 2; word <= 4 && tensor != nullptr; ++word) {
      if (word_of(object, word) == tensor) tensor_word = word;
    }
  }
  return tensor_word == 0 ? nullptr : static_cast<const TensorImpl*>(word_of(object, tensor_word));
}

}  // namespace waveprof::agent
