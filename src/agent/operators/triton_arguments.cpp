#include "agent/operators/triton_arguments.h"

#include "agent/operators/hash_cache.h"
#include "agent/operators/python_tensor.h"

namespace waveprof::agent {
namespace {

constexpr int kMostFrames = 6;
constexpr uint64_t kNotALauncher = ~uint64_t{0};
constexpr uint64_t kHasVariableArguments = 4;

constinit HashCache known_slots;  // by code: 1 plus the slot of `args`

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

void add_tensors(PyObject* arguments, std::vector<TorchValue>& tensors) {
  static void* const tuple_type = python_symbol("PyTuple_Type");
  static void* const cell_type = python_symbol("PyCell_Type");
  if (arguments != nullptr && word_of(arguments, 1) == cell_type) {
    arguments = static_cast<PyObject*>(word_of(arguments, 2));
  }
  if (arguments == nullptr || word_of(arguments, 1) != tuple_type) return;
  const auto count = PYTHON_CALL(ssize_t, PyTuple_Size, arguments);
  for (ssize_t i = 0; i < count; ++i) {
    auto* argument = PYTHON_CALL(PyObject*, PyTuple_GetItem, arguments, i);
    if (const TensorImpl* tensor = tensor_in(argument)) {
      tensors.push_back({reinterpret_cast<uintptr_t>(tensor), TorchValue::kTensor});
    }
  }
}

}  // namespace

void find_triton_tensors(PythonFrame innermost, std::vector<TorchValue>& tensors) {
  tensors.clear();
  if (!can_read_python_tensors() || !HeldGil::is_available()) return;
  PythonFrame frame = innermost;
  for (int depth = 0; frame && depth < kMostFrames; ++depth, frame = frame.caller()) {
    const uint64_t slot = slot_of_arguments(frame.code());
    if (slot != kNotALauncher) return add_tensors(frame.local(slot - 1), tensors);
  }
}

}  // namespace waveprof::agent
