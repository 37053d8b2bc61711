#pragma once

#include <string>

#include "formats/io/sqlite.h"
#include "formats/process_trace.h"

namespace waveprof::formats {

void write_rocpd(std::span<const ProcessTrace> traces, const std::string& path);

// Adds each process's tables to a database that is being written, and leaves out the views.
void add_processes(Database& database, std::span<const ProcessTrace> traces);

}  // namespace waveprof::formats
