#pragma once

#include "formats/timeline.h"

namespace waveprof::formats {

void write_perfetto(std::span<const ProcessTrace> traces, const std::string& path,
                    const TimelineOptions& options = {});

// Perfetto adds up all samples, so of several clocks or events only the widest is written.
StringId shown_sample_event(const ProcessTrace& trace);

}  // namespace waveprof::formats
