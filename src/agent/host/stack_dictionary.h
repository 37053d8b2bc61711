#pragma once

#include "binary/stacks/modules.h"

namespace waveprof::agent::host {

// This process's modules. They, and the names in stacks, are defined in its part of the capture.
binary::ModuleTable& module_table();

}  // namespace waveprof::agent::host
