#pragma once

#include <dlfcn.h>

namespace waveprof::agent {

// Returns whether the library has the symbol.
template <class Function>
bool look_up(void* library, const char* name, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace waveprof::agent
