#pragma once

#include <string>

#include "formats/process_trace.h"

namespace waveprof::formats {

void write_rocprof_json(std::span<const ProcessTrace> traces, const std::string& path);

}  // namespace waveprof::formats
