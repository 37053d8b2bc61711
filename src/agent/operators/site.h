#pragma once

#include "agent/operators/python.h"
#include "model/ids.h"

namespace waveprof::agent {

struct Site {
  model::StringId json;   // for Span::site
  bool is_in_compiler;    // torch.compile is tracing or compiling, so the operator is none of the
                          // model's
  bool makes_parameters;  // a module is being built, or moved by to() and the like
};

// The module and the lines that the calling thread is in. A stack that was seen before costs a walk
// over its frames and a hash. Only a new one takes the GIL.
Site site_of(PythonFrame innermost);

// The same where the GIL must not be asked for, since a thread that holds it may wait for a lock
// that this one has. A module that has run no operator yet is left out.
Site site_without_gil(PythonFrame innermost);

}  // namespace waveprof::agent
