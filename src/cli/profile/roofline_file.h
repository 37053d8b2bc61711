#pragma once

#include <string>

namespace waveprof::cli {

// Draws a workload's roofline into the PDF file `name` in its folder, where rocprof-compute leaves
// one. The workload is whole without it, so a failure is only a warning.
void write_roofline_file(const std::string& workload, const std::string& name, bool quiet);

}  // namespace waveprof::cli
