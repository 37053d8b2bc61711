// What to do when a function is called. Python code decides that once for each function, by the
// user's filters; the answer is kept with the code object.
#pragma once

#include <cstdint>

#include "agent/python/cpython.h"
#include "model/ids.h"

namespace waveprof::agent::python {

// The values are those of waveprof.selection.Action.
enum class Action : uint32_t {
  kSkip,
  kRecord,
  kRecordWithArguments,  // its name is made anew for each call
  kSkipWithCallees,
};

struct Verdict {
  Action action = Action::kSkip;
  model::StringId name{};
  model::StringId details{};
  uint32_t generation = 0;
};

// Takes the methods of a waveprof.selection.Selection. Earlier verdicts lapse.
void set_selection(PyObject* of_code, PyObject* of_native, PyObject* label_of_frame);

// These return false with a Python exception set, such as a KeyboardInterrupt.
bool judge_code(PyObject* code, Verdict& verdict);
bool judge_native(PyObject* function, Verdict& verdict);

// Without asking Python code.
bool is_known_to_be_skipped(PyObject* code);

}  // namespace waveprof::agent::python
