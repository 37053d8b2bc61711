// What the interpreter calls on each call and return, and what python/waveprof/tracing.py calls
// through ctypes. sys.monitoring is the hook from 3.12 on, where a skipped function can be told
// never to report again; the profile function serves older versions, and calls into C.
#include "agent/agent.h"
#include "agent/python/calls.h"

namespace waveprof::agent::python {
namespace {

constinit std::atomic<bool> tracing = false;
constinit bool traces_native_calls = false;
constinit PyObject* never_again = nullptr;  // sys.monitoring.DISABLE

PyObject* none() {
  return Py_NewRef(&_Py_NoneStruct);
}

enum class Outcome { kDone, kNeverWanted, kRaised };

Outcome on_call(PyObject* code) {
  OpenCalls& calls = OpenCalls::of_this_thread();
  if (!tracing.load(std::memory_order_relaxed)) [[unlikely]] {
    // Lest its return be taken for that of an open call to the same function.
    if (!calls.empty() && !is_known_to_be_skipped(code)) calls.enter(code, {});
    return Outcome::kDone;
  }
  Verdict verdict;
  if (!judge_code(code, verdict)) return Outcome::kRaised;
  if (verdict.action == Action::kSkip && is_known_to_be_skipped(code)) return Outcome::kNeverWanted;
  calls.enter(code, verdict);
  return Outcome::kDone;
}

Outcome on_return(PyObject* code) {
  OpenCalls& calls = OpenCalls::of_this_thread();
  if (!calls.is_innermost(code) && is_known_to_be_skipped(code)) return Outcome::kNeverWanted;
  calls.leave(code);
  return Outcome::kDone;
}

// Only those that a traced function makes.
Outcome on_native_call(PyObject* caller, PyObject* function) {
  OpenCalls& calls = OpenCalls::of_this_thread();
  if (!calls.is_innermost(caller)) return Outcome::kDone;
  Verdict verdict;
  if (tracing && !judge_native(function, verdict)) return Outcome::kRaised;
  calls.enter(PyCFunction_GetFunction(function), verdict);
  return Outcome::kDone;
}

// Exceptions cannot be switched off for one function.
template <Outcome (*handle)(PyObject*), bool kCanBeSwitchedOff>
PyObject* on_monitored(PyObject* /*self*/, PyObject* const* arguments, ssize_t /*count*/) {
  const Outcome outcome = handle(arguments[0]);
  if (outcome == Outcome::kRaised) return nullptr;
  return kCanBeSwitchedOff && outcome == Outcome::kNeverWanted ? Py_NewRef(never_again) : none();
}

constinit PyMethodDef monitors[] = {
    {"on_start", on_monitored<on_call, true>},
    {"on_throw", on_monitored<on_call, false>},
    {"on_return", on_monitored<on_return, true>},
    {"on_unwind", on_monitored<on_return, false>},
};

int on_call_event(PyObject* /*self*/, PyObject* frame, PyProfileEvent event, PyObject* function) {
  const bool is_native = event >= PyProfileEvent::kNativeCall;
  if (is_native && !traces_native_calls) return 0;
  PyObject* code = PyFrame_GetCode(frame);
  Py_DecRef(code);  // the frame keeps it
  OpenCalls& calls = OpenCalls::of_this_thread();
  if (event == PyProfileEvent::kCall) return on_call(code) == Outcome::kRaised ? -1 : 0;
  if (event == PyProfileEvent::kNativeCall) {
    return on_native_call(code, function) == Outcome::kRaised ? -1 : 0;
  }
  if (!is_native) {
    on_return(code);
  } else if (const void* key = PyCFunction_GetFunction(function); calls.is_innermost(key)) {
    calls.leave(key);
  }
  if (!tracing.load(std::memory_order_relaxed) && calls.empty()) {
    PyEval_SetProfile(nullptr, nullptr);
  }
  return 0;
}

}  // namespace
}  // namespace waveprof::agent::python

using namespace waveprof::agent::python;

extern "C" {

WAVEPROF_EXPORT bool waveprof_python_is_recorded() {
  return waveprof::agent::active();
}

WAVEPROF_EXPORT void waveprof_python_select(PyObject* of_code, PyObject* of_native,
                                            PyObject* label_of_frame, bool native_calls) {
  set_selection(of_code, of_native, label_of_frame);
  traces_native_calls = native_calls;
}

// One of `monitors`, as a callback for sys.monitoring.
WAVEPROF_EXPORT PyObject* waveprof_python_monitor(int index, PyObject* disable) {
  never_again = Py_NewRef(disable);
  return PyCFunction_NewEx(&monitors[index], nullptr, nullptr);
}

// The hook removes itself when it is no longer needed. sys.getprofile() gives `stand_in`.
WAVEPROF_EXPORT void waveprof_python_profile_this_thread(PyObject* stand_in) {
  PyEval_SetProfile(on_call_event, stand_in);
}

WAVEPROF_EXPORT void waveprof_python_start() {
  tracing = true;
}

// Returns whether other threads still have calls to close.
WAVEPROF_EXPORT bool waveprof_python_stop() {
  tracing = false;
  OpenCalls::of_this_thread().leave_all();
  return OpenCalls::any_on_any_thread();
}

WAVEPROF_EXPORT void waveprof_python_mute(int change) {
  OpenCalls::of_this_thread().mute(change);
}
}
