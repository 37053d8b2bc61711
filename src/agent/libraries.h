// The libraries around the core: its collectors, and the program's.
#pragma once

#include <string_view>

#include "agent/agent.h"

namespace waveprof::agent {

// Loads a collector from beside the core. Warns and gives null if it cannot.
void* entry_of_collector(const char* file_name, const char* entry);

// The path of a loaded library whose file name has this start, or null.
WAVEPROF_EXPORT const char* find_loaded_library(std::string_view name);

}  // namespace waveprof::agent
