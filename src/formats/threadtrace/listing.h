#pragma once

#include <string>

#include "threadtrace/program.h"

namespace waveprof::formats {

// Adds the instructions of a stats CSV, an isa.csv (codeobj,vaddr,size,instruction) or a viewer's
// code.json to `program`. The figures in the file are not read.
void read_listing(const std::string& path, threadtrace::Program& program);

}  // namespace waveprof::formats
