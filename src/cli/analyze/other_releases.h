// What scripts and tutorials for other releases of rocprof-compute mean by a path or an id.
#pragma once

#include <string>
#include <vector>

namespace waveprof::cli {

// `path`, if it exists. Releases of rocprof-compute call the folder under workloads/NAME after the
// GPU's series (MI200), its stepping (MI300A_A1) or the only rank (0), and scripts spell those out.
// For such a path, this gives the one workload that is meant. Anything else is an Error.
std::string find_workload(const std::string& path);
// workloads/NAME/* names a workload twice where `profile` has linked 0 to it.
void drop_repeating_links(std::vector<std::string>& paths);

// Our ids are release 3.3's. On MI300, releases without the F8 row or without Active CUs number
// most rows of table 2.1 one lower. This gives the rows, beyond `filters`, that those would show.
std::vector<std::string> rows_meant_elsewhere(const std::vector<std::string>& filters,
                                              const std::string& architecture);

}  // namespace waveprof::cli
