#pragma once

#include "formats/timeline.h"

namespace waveprof::formats {

void write_perfetto(std::span<const ProcessTrace> traces, const std::string& path,
                    const TimelineOptions& options = {});

}  // namespace waveprof::formats
