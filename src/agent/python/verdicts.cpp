#include "agent/python/verdicts.h"

#include <dlfcn.h>

#include <mutex>
#include <unordered_map>

#include "agent/agent.h"
#include "agent/guards.h"

namespace waveprof::agent::python {
namespace {

template <class Function>
Function* find_either(const char* new_name, const char* old_name) {
  void* address = dlsym(RTLD_DEFAULT, new_name);
  return reinterpret_cast<Function*>(address != nullptr ? address : dlsym(RTLD_DEFAULT, old_name));
}

// Room in each code object for a tool's data. The functions were renamed in 3.12.
const auto get_extra =
    find_either<int(PyObject*, ssize_t, Verdict**)>("PyUnstable_Code_GetExtra", "_PyCode_GetExtra");
const auto set_extra =
    find_either<int(PyObject*, ssize_t, Verdict*)>("PyUnstable_Code_SetExtra", "_PyCode_SetExtra");
const auto request_extra = find_either<ssize_t(void (*)(Verdict*))>(
    "PyUnstable_Eval_RequestCodeExtraIndex", "_PyEval_RequestCodeExtraIndex");

constinit ssize_t extra_index = -1;
constinit Mutex store_mutex;  // for builds without the GIL
constinit uint32_t generation = 0;
constinit PyObject* verdict_of_code = nullptr;
constinit PyObject* verdict_of_native = nullptr;
constinit PyObject* label_of_call = nullptr;

model::StringId intern_text(PyObject* text) {
  ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text, &size);
  if (bytes == nullptr) PyErr_Clear();
  return intern(bytes == nullptr ? "[unprintable]" : std::string_view(bytes, size));
}

// Near the recursion limit there is no room to ask, and the call is left out.
bool forgive_recursion() {
  if (PyErr_ExceptionMatches(PyExc_RecursionError) == 0) return false;
  PyErr_Clear();
  count_loss("python_calls_near_recursion_limit");
  return true;
}

bool ask(PyObject* judge, PyObject* subject, Verdict& verdict) {
  verdict = {};
  PyObject* answer = PyObject_CallFunctionObjArgs(judge, subject, nullptr);
  if (answer == nullptr) return forgive_recursion();
  verdict = {static_cast<Action>(PyLong_AsLong(PyTuple_GetItem(answer, 0))),
             intern_text(PyTuple_GetItem(answer, 1)), intern_text(PyTuple_GetItem(answer, 2)),
             generation};
  Py_DecRef(answer);
  return true;
}

Verdict* stored_in(PyObject* code) {
  Verdict* stored = nullptr;
  get_extra(code, extra_index, &stored);
  return stored;
}

[[gnu::noinline]] bool judge_new_code(PyObject* code, Verdict& verdict) {
  if (!ask(verdict_of_code, code, verdict)) return false;
  const std::lock_guard lock(store_mutex);
  if (Verdict* stored = stored_in(code)) {
    *stored = verdict;
  } else {
    set_extra(code, extra_index, new Verdict(verdict));
  }
  return true;
}

[[gnu::noinline]] bool name_with_arguments(Verdict& verdict) {
  PyObject* label = PyObject_CallFunctionObjArgs(label_of_call, PyEval_GetFrame(), nullptr);
  if (label == nullptr) return forgive_recursion();
  verdict.name = intern_text(label);
  Py_DecRef(label);
  return true;
}

}  // namespace

void set_selection(PyObject* of_code, PyObject* of_native, PyObject* label_of_frame) {
  if (extra_index < 0) extra_index = request_extra([](Verdict* verdict) { delete verdict; });
  // The old ones are not released, as another thread may be calling them.
  verdict_of_code = Py_NewRef(of_code);
  verdict_of_native = Py_NewRef(of_native);
  label_of_call = Py_NewRef(label_of_frame);
  ++generation;
}

bool judge_code(PyObject* code, Verdict& verdict) {
  const Verdict* stored = stored_in(code);
  if (stored != nullptr && stored->generation == generation) [[likely]] {
    verdict = *stored;
  } else if (!judge_new_code(code, verdict)) {
    return false;
  }
  return verdict.action != Action::kRecordWithArguments || name_with_arguments(verdict);
}

bool judge_native(PyObject* function, Verdict& verdict) {
  // Bound methods are made for each call, but their C function stays.
  thread_local std::unordered_map<void*, Verdict> known;
  Verdict& stored = known[PyCFunction_GetFunction(function)];
  const bool judged = stored.generation == generation || ask(verdict_of_native, function, stored);
  verdict = stored;
  return judged;
}

bool is_known_to_be_skipped(PyObject* code) {
  const Verdict* stored = stored_in(code);
  return stored != nullptr && stored->generation == generation && stored->action == Action::kSkip;
}

}  // namespace waveprof::agent::python
