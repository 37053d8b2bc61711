#pragma once

#include <span>

#include "analysis/digest/listing.h"

namespace waveprof::analysis {

// AMD's waits, such as `s_waitcnt vmcnt(2)`, say only how many memory operations may still be in
// flight. This gives each wait that has a cost the operations that it waits for on any path through
// the code. The instructions may be in any order. `architecture` is as in "gfx942".
void link_waits_to_operations(std::span<ListedInstruction> instructions,
                              std::string_view architecture);

}  // namespace waveprof::analysis
