// Runs a function of ours before each call of some of a library's.
#pragma once

#include <initializer_list>

namespace waveprof::agent {

struct LibraryFunction {
  const char* name;
  void* address;  // null if the library lacks it
};

// The functions are of one library, take up to seven integers or pointers, and return a status.
// Name each only once. A collector has room for eight in all.
void run_before(void (*prelude)(), std::initializer_list<LibraryFunction> functions);

}  // namespace waveprof::agent
