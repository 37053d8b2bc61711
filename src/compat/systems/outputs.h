// The files that rocprofiler-systems writes of a run: call graphs and timelines.
#pragma once

#include <string>
#include <vector>

#include "compat/settings/path_keys.h"
#include "compat/systems/call_graph_files.h"
#include "launch/plan.h"
#include "trace/select/omissions.h"
#include "trace/store.h"

namespace waveprof::compat {

// The defaults are those of `waveprof record`.
struct SystemsOutputs {
  bool any() const {
    return call_graphs.wanted || gpu_counter_graphs || !perfetto_file.empty() || rocpd;
  }

  OutputPlace place;
  bool numbered = false;    // file names end in the rank, or else the process id
  bool names_files = true;  // on stderr, as they are written

  CallGraphOutputs call_graphs;
  bool gpu_counter_graphs = false;
  std::string perfetto_file;  // "" for none
  bool group_by_queue = false;
  bool rocpd = false;
  trace::Omissions omissions{.stopped_threads = true};
};

// This launcher's share of a finished capture, and the files that have been made of it.
class SystemsFiles {
 public:
  // Reads the capture, prints the totals of CPU counters, and writes the outputs.
  SystemsFiles(SystemsOutputs outputs, const launch::Plan& plan);

  // Where "wall_clock.txt" goes, as FOLDER/wall_clock-1234.txt.
  std::string path(const std::string& name) const;
  void written(const std::string& path);
  const std::vector<std::string>& all() const { return written_; }

  const PathKeys& keys() const { return outputs_.place.keys; }
  const trace::Store& store() const { return store_; }
  uint32_t pid() const { return pid_; }  // of the process that the launcher started

 private:
  void write_timelines();

  SystemsOutputs outputs_;
  trace::Store store_;
  uint32_t pid_ = 0;
  std::vector<std::string> written_;
};

}  // namespace waveprof::compat
