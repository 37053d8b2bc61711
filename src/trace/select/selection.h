// Narrows a source to a time window or to named ranges, and renames its kernels.
#pragma once

#include <string>
#include <vector>

#include "trace/names.h"

namespace waveprof::trace {

struct Selection {
  // Nanoseconds, or a share of the trace such as "30%".
  std::string start;
  std::string end;
  // The window starts or ends where the one range or mark of this name starts.
  std::string start_marker;
  std::string end_marker;
  bool inclusive = true;  // one end inside the window is enough; otherwise both must be

  // Each list that is not empty keeps only what it names.
  std::vector<uint32_t> ranks;
  std::vector<uint32_t> pids;
  std::vector<uint32_t> tids;
  std::vector<uint32_t> gpus;

  // Names, or shell patterns. Keeps what happened in such a range, and the GPU work launched there.
  std::vector<std::string> ranges;

  bool mangled_kernels = false;
  bool truncate_kernels = false;
  bool rename_kernels = false;  // after the innermost range around their launch
  bool find_ranges = false;     // fills in the ranges of GPU work whose input does not name them

  bool has_markers() const { return !start_marker.empty() || !end_marker.empty(); }
  bool has_window() const { return !start.empty() || !end.empty() || has_markers(); }
  bool needs_ranges() const { return !ranges.empty() || rename_kernels || find_ranges; }
  bool changes_anything() const {
    return has_window() || needs_ranges() || mangled_kernels || truncate_kernels;
  }
};

// Reads `source` twice if the selection depends on what is in it.
class SelectedSource : public Source {
 public:
  SelectedSource(Source& source, Selection selection)
      : source_(source), selection_(std::move(selection)) {}

  void read(Catalog& catalog, Sink& sink) override;

 private:
  Source& source_;
  Selection selection_;
};

}  // namespace waveprof::trace
