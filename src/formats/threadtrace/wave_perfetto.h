#pragma once

#include <string>
#include <vector>

#include "formats/threadtrace/decoded_trace.h"

namespace waveprof::formats {

// A track for each wave slot, with its waves, their instructions and their marked scopes. One cycle
// is shown as one nanosecond.
void write_wave_perfetto(const DecodedDispatch& dispatch,
                         const std::vector<std::string>& counter_names, const std::string& path);

}  // namespace waveprof::formats
