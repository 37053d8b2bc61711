// What part of a recording a command looks at, and how its kernels are named.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/number_set.h"
#include "trace/select/omissions.h"

namespace waveprof::trace {

struct Selection {
  // A time into the run such as "2s", a share of the trace such as "30%", or a timestamp.
  std::string start;
  std::string end;
  // The window starts or ends where the one range or mark of this name starts.
  std::string start_marker;
  std::string end_marker;
  bool inclusive = true;  // one end inside the window is enough; otherwise both must be

  // Each list that is not empty keeps only what it names.
  NumberSet ranks;
  NumberSet pids;
  NumberSet tids;
  NumberSet gpus;

  // Names, or shell patterns. Keeps what happened in such a range, and the GPU work launched there.
  std::vector<std::string> ranges;

  std::optional<Omissions> omissions;

  bool mangled_kernels = false;
  bool truncate_kernels = false;
  bool rename_kernels = false;  // after the innermost range around their launch

  bool has_markers() const { return !start_marker.empty() || !end_marker.empty(); }
  bool has_window() const { return !start.empty() || !end.empty() || has_markers(); }
  bool has_owners() const {
    return !ranks.empty() || !pids.empty() || !tids.empty() || !gpus.empty();
  }
  bool renames_kernels() const { return mangled_kernels || truncate_kernels || rename_kernels; }
  bool changes_anything() const {
    return has_window() || !ranges.empty() || has_owners() || omissions || renames_kernels();
  }
};

}  // namespace waveprof::trace
