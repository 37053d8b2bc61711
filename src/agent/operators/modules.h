// Names nn.Module objects as named_modules() does, starting from the outermost one that is running.
#pragma once

#include <atomic>
#include <span>
#include <string>

#include "agent/operators/python.h"
#include "model/ids.h"

namespace waveprof::agent {

struct NamedModule {
  // The fields of a site's JSON that name the module. 0 once the object is freed, since its address
  // may then become another's.
  std::atomic<model::StringId> fields_id;

  // These need the GIL.
  std::string fields;  // or else fields_of()
  std::string model;   // the type of the outermost module
  std::string path;
  PyObject* weak_reference = nullptr;
};

// Null if it has no name yet. Needs no GIL.
const NamedModule* find_module(PyObject* module);

std::string fields_of(const NamedModule& module);

// The capture is told of a model's parameters when the model is named. This tells it once more, of
// all models. It takes the GIL.
void identify_parameters_again();

// Takes the modules that are running, innermost first, and gives the first. Needs the GIL.
const NamedModule& name_modules(std::span<PyObject* const> running);

}  // namespace waveprof::agent
