// Sends the calls of a loaded library's functions to stand-ins.
#pragma once

#include <span>

namespace waveprof::agent {

struct Redirection {
  const char* name;
  void* real;  // null if the library lacks it
  void* stand_in;
};

// Those that the library makes of its own functions.
enum class InnerCalls : bool { kKept, kRedirected };

// The functions are of one library. Later lookups of their names get the stand-ins too. Returns
// whether the library's own calls of each were found and set as asked.
bool redirect(std::span<const Redirection> functions, InnerCalls inner_calls);

// Changes only the calls that one library makes, the one that holds `address`.
void redirect_calls_of(const void* address, const Redirection& function);

}  // namespace waveprof::agent
