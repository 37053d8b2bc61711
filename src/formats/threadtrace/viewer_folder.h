#pragma once

#include <string>

#include "formats/threadtrace/decoded_trace.h"

namespace waveprof::formats {

// Writes the JSON files that ROCprof Compute Viewer opens.
void write_viewer_folder(const DecodedDispatch& dispatch, const ThreadTraceOutputs& outputs,
                         const std::string& folder);

}  // namespace waveprof::formats
