// A launcher's claim on its share of a capture's folder, and its account of the run. It is made
// before the target starts, so lines can be added even when the disk has filled up since.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace waveprof::capture {

struct LaunchFile {
  std::string path;
  std::string launch;  // the id in the names of its parts
  std::string host;
  int64_t realtime_offset = 0;  // as in a process's row
  std::string staging;          // the node-local folder that holds its parts until it finishes
  bool moved = false;           // the parts have left `staging`
  std::vector<int> unrecorded_errors;  // an errno for each process that could not make a part
  std::vector<std::string> parts;      // as the launcher left them, without folder and suffix

  static LaunchFile read(const std::string& path);
  // Returns false if the file exists.
  bool create() const;
  void mark_moved() const;
  void add_parts(const std::vector<std::string>& paths) const;
  // Whether the launcher or its processes wrote that file.
  bool owns(const std::string& file) const;
};

// From the name "rank3.launch" or "rank3-ID.launch"; -1 for a launcher outside a job.
int64_t rank_of_launch(const std::string& path);

}  // namespace waveprof::capture
