// What rocprof-compute leaves beside the counters, and its users then look for. The workload is
// whole without any of it.
#pragma once

#include <string>

namespace waveprof::cli {

// Draws the roofline into STEM.pdf and STEM.html in the workload's folder. A failure is a warning.
void write_roofline_files(const std::string& workload, const std::string& stem, bool quiet);

// rocprof-compute calls the folder 0, and not after the GPU, wherever a launcher gives a rank: in a
// job of one, and also in Slurm's batch scripts. There, this makes 0 a link to the workload.
void link_as_rank_zero(const std::string& workload);
// A real rank 0 must not write through such a link.
void remove_link_at(const std::string& workload);

}  // namespace waveprof::cli
