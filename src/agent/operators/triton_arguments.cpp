#include "agent/operators/triton_arguments.h"

#include <dlfcn.h>

#include <atomic>

#include "agent/operators/hash_cache.h"

namespace waveprof::agent {
namespace {

constexpr int kMostFrames = 6;
constexpr uint64_t kNotALauncher = ~uint64_t{0};
constexpr uint64_t kHasVariableArguments = 4;

constinit HashCache known_slots;  // by code: 1 plus the slot of `args`
// Which word of a torch.Tensor object points to the tensor.
constinit std::atomic<size_t> tensor_word = 0;

void* word_of(const void* object, size_t word) {
  return static_cast<void* const*>(object)[word];
}

// Objects are read without the GIL here, by the layout of the usual builds: a count, a type, and
// then their own fields. A free-threaded build has another.
struct Types {
  void* tuple = python_symbol("PyTuple_Type");
  void* cell = python_symbol("PyCell_Type");
  void* tensor = nullptr;

  Types() {
    void* torch = dlopen("libtorch_python.so", RTLD_LAZY | RTLD_NOLOAD);
    void* variable = torch != nullptr ? dlsym(torch, "THPVariableClass") : nullptr;
    const bool is_usual = word_of(tuple, 1) == python_symbol("PyType_Type");
    if (variable != nullptr && is_usual) tensor = word_of(variable, 0);
  }
};

uint64_t slot_of_arguments(PyObject* code) {
  Hasher hasher;
  hasher.add(code);
  if (const uint64_t known = known_slots.find(hasher.hash())) return known;
  const HeldGil gil;
  PYTHON_CALL(void, Py_IncRef, code);  // so that its address cannot become other code's
  const bool is_launcher = text_attribute(code, "co_name") == "run" &&
                           (number_attribute(code, "co_flags") & kHasVariableArguments) != 0 &&
                           text_attribute(code, "co_filename").find("triton") != std::string::npos;
  const uint64_t slot = is_launcher ? 1 + number_attribute(code, "co_argcount") +
                                          number_attribute(code, "co_kwonlyargcount")
                                    : kNotALauncher;
  known_slots.keep(hasher.hash(), slot);
  return slot;
}

uint64_t tensor_in(PyObject* object) {
  if (tensor_word == 0) {
    const HeldGil gil;
    const auto* tensor = reinterpret_cast<void*>(number_attribute(object, "_cdata"));
    for (size_t word = 2; word <= 4 && tensor != nullptr; ++word) {
      if (word_of(object, word) == tensor) tensor_word = word;
    }
  }
  return tensor_word == 0 ? 0 : reinterpret_cast<uintptr_t>(word_of(object, tensor_word));
}

void add_tensors(PyObject* arguments, const Types& types, std::vector<TorchValue>& tensors) {
  if (arguments != nullptr && word_of(arguments, 1) == types.cell) {
    arguments = static_cast<PyObject*>(word_of(arguments, 2));
  }
  if (arguments == nullptr || word_of(arguments, 1) != types.tuple) return;
  const auto count = PYTHON_CALL(ssize_t, PyTuple_Size, arguments);
  for (ssize_t i = 0; i < count; ++i) {
    auto* argument = PYTHON_CALL(PyObject*, PyTuple_GetItem, arguments, i);
    if (PYTHON_CALL(int, PyType_IsSubtype, word_of(argument, 1), types.tensor) != 0) {
      tensors.push_back({tensor_in(argument), TorchValue::kTensor});
    }
  }
}

}  // namespace

void find_triton_tensors(PythonFrame innermost, std::vector<TorchValue>& tensors) {
  static const Types types;
  tensors.clear();
  if (types.tensor == nullptr || !HeldGil::is_available()) return;
  PythonFrame frame = innermost;
  for (int depth = 0; frame && depth < kMostFrames; ++depth, frame = frame.caller()) {
    const uint64_t slot = slot_of_arguments(frame.code());
    if (slot != kNotALauncher) return add_tensors(frame.local(slot - 1), types, tensors);
  }
}

}  // namespace waveprof::agent
