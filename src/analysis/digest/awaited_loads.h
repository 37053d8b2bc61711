#pragma once

#include <span>

#include "analysis/digest/listing.h"

namespace waveprof::analysis {

// NVIDIA has no instruction that waits: the first to use a load's result stalls on a scoreboard.
// This gives each instruction whose remark is such a stall the earlier ones that load its operands.
// It looks back through straight code, of which it knows only the instructions that were sampled.
// They must be in order of address. It says whether it found any.
bool link_stalls_to_loads(std::span<ListedInstruction> instructions);

}  // namespace waveprof::analysis
