#pragma once

#include "formats/timeline.h"

namespace waveprof::formats {

// Writes the archive <stem>.otf2, <stem>.def and the folder <stem>.
void write_otf2(std::span<const ProcessTrace> traces, const std::string& stem,
                const TimelineOptions& options = {});

}  // namespace waveprof::formats
